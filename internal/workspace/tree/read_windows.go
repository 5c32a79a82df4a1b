package tree

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// readFolder returns the nodes in a folder. Windows lists no time of change that
// programs cannot set, so the times of writing and of creation stand in for it.
func readFolder(folder, prefix string, began int64) ([]Node, error) {
	found, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	nodes := make([]Node, 0, len(found))
	for _, entry := range found {
		n := Node{Entry: Entry{Path: prefix + entry.Name()}}
		switch info, err := entry.Info(); {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			n.Omitted = Unreadable
		default:
			n.Mode, n.Size = info.Mode(), info.Size()
			created := info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()
			n.Stamp = stampOf(&n.Entry, created, info.ModTime().UnixNano(), 0, began)
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}
