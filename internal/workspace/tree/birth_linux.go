package tree

import (
	"os"

	"golang.org/x/sys/unix"
)

func birth(folder string) (number uint64, born int64, err error) {
	var st unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, folder, 0, unix.STATX_INO|unix.STATX_BTIME, &st) != nil || st.Mask&unix.STATX_BTIME == 0 {
		_, err = os.Stat(folder) // some sandboxes refuse the newer call
		return 0, 0, err
	}
	return st.Ino, st.Btime.Sec*1e9 + int64(st.Btime.Nsec), nil
}
