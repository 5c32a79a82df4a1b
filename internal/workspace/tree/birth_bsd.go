//go:build unix && !linux

package tree

import "golang.org/x/sys/unix"

func birth(folder string) (number uint64, born int64, err error) {
	var st unix.Stat_t
	err = unix.Stat(folder, &st)
	return st.Ino, max(st.Btim.Nano(), 0), err
}
