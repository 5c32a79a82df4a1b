//go:build unix

package tree

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// readFolder returns the nodes in a folder, unsorted. It asks for each by its
// name in the open folder, which spares the system a walk down every path.
func readFolder(folder, prefix string, began int64) ([]Node, error) {
	fd, err := patiently(func() (int, error) {
		return unix.Open(folder, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	})
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd) //nolint:errcheck // nothing was written
	var buffer [8 << 10]byte
	names := make([]string, 0, 64)
	for {
		n, err := patiently(func() (int, error) { return unix.ReadDirent(fd, buffer[:]) })
		if err != nil {
			return nil, err
		} else if n <= 0 {
			break
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
	nodes := make([]Node, 0, len(names))
	for _, name := range names {
		var st unix.Stat_t
		n := Node{Entry: Entry{Path: prefix + name}}
		_, err := patiently(func() (int, error) { return 0, unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) })
		switch {
		case errors.Is(err, unix.ENOENT):
			continue
		case err != nil:
			n.Omitted = Unreadable
		default:
			n.Mode, n.Size = modeOf(uint32(st.Mode)), st.Size //nolint:unconvert // it is narrower on macOS
			n.Stamp = stampOf(&n.Entry, st.Mtim.Nano(), st.Ctim.Nano(), st.Ino, began)
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}

// patiently repeats a call that a signal interrupted, as happens on network drives.
func patiently(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err == nil || !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

func modeOf(bits uint32) fs.FileMode {
	mode := fs.FileMode(bits) & fs.ModePerm
	switch bits & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	if bits&unix.S_ISUID != 0 {
		mode |= fs.ModeSetuid
	}
	if bits&unix.S_ISGID != 0 {
		mode |= fs.ModeSetgid
	}
	if bits&unix.S_ISVTX != 0 {
		mode |= fs.ModeSticky
	}
	return mode
}
