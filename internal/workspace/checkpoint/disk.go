package checkpoint

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// A disk is where files are read: an [os.Root], or [anywhere].
type disk interface {
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	Readlink(name string) (string, error)
}

type anywhere struct{}

func (anywhere) Readlink(name string) (string, error) { return os.Readlink(name) }

func (anywhere) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}

// readEntry returns the entry and content of a file or link, which had that mode
// a moment ago and may have become anything since.
func readEntry(d disk, name string, mode fs.FileMode) (entry, []byte) {
	if mode&fs.ModeSymlink != 0 {
		target, err := d.Readlink(name)
		if err != nil {
			return failedEntry(err), nil
		}
		return entry{kind: link, id: sha256.Sum256([]byte(target))}, []byte(target)
	}
	f, err := d.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // or a pipe would never open
	if err != nil {
		return failedEntry(err), nil
	}
	defer f.Close() //nolint:errcheck // nothing was written
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return entry{kind: unreadable}, nil
	}
	data := bytes.NewBuffer(make([]byte, 0, min(info.Size(), LargestFile)+bytes.MinRead))
	size, err := data.ReadFrom(io.LimitReader(f, LargestFile+1))
	if err != nil {
		return failedEntry(err), nil
	} else if size > LargestFile {
		return entry{kind: large, size: size}, nil
	}
	return entry{kind: file, mode: info.Mode() & permissions, size: size, id: sha256.Sum256(data.Bytes())}, data.Bytes()
}

// failedEntry is the entry of a path that could not be read.
func failedEntry(err error) entry {
	if errors.Is(err, fs.ErrNotExist) {
		return entry{}
	}
	return entry{kind: unreadable}
}
