// Package archive unpacks what others packed. Only plain files are written, none outside
// the folder given, and no more of them than the caller allows.
package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Limits bound what an archive may hold once it is unpacked.
type Limits struct {
	Bytes   int64
	Entries int // files, folders and links alike
}

// Unpack writes the plain files of a zip or a gzipped tar into dir, for their owner alone.
// Links and devices are left out. After a failure, dir is the caller's to remove.
func Unpack(archive, dir string, most Limits) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // it was only read
	magic := make([]byte, 2)
	_, _ = file.ReadAt(magic, 0) // a file too short to have any is neither kind
	return fill(dir, most, func(f *folder) error {
		switch {
		case bytes.Equal(magic, []byte("PK")):
			return f.fromZip(file)
		case bytes.Equal(magic, []byte{0x1f, 0x8b}):
			return f.fromTar(file)
		}
		return errors.New("it is neither a zip file nor a gzipped tar file")
	})
}

// Copy writes the plain files of a tree into dir, as [Unpack] does. It leaves out what git keeps.
func Copy(tree fs.FS, dir string, most Limits) error {
	return fill(dir, most, func(f *folder) error {
		return fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if entry.Name() == ".git" {
				if entry.IsDir() {
					return fs.SkipDir
				}
				return nil
			}
			info, err := entry.Info()
			if err != nil {
				return err
			}
			return f.add(name, info.Mode(), func() (io.ReadCloser, error) { return tree.Open(name) })
		})
	})
}

// A folder takes entries until its limits are spent.
type folder struct {
	root       *os.Root
	most, left Limits
}

func fill(dir string, most Limits, with func(*folder) error) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	return errors.Join(with(&folder{root, most, most}), root.Close())
}

func (f *folder) fromTar(file io.Reader) error {
	zipped, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	for entries := tar.NewReader(zipped); ; {
		h, err := entries.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, io.LimitReader(zipped, 1<<20)) // the checksum comes after the padding
			return err
		} else if err != nil {
			return err
		}
		mode := h.FileInfo().Mode()
		if h.Typeflag != tar.TypeReg { // a hard link's mode is that of a plain file
			mode, f.left.Bytes = fs.ModeIrregular, f.left.Bytes-h.Size
		}
		if err := f.add(h.Name, mode, func() (io.ReadCloser, error) { return io.NopCloser(entries), nil }); err != nil {
			return err
		}
	}
}

func (f *folder) fromZip(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	zipped, err := zip.NewReader(file, info.Size())
	if err != nil {
		return err
	}
	for _, entry := range zipped.File {
		name, mode := strings.ReplaceAll(entry.Name, `\`, "/"), entry.Mode() // as Windows' own tools once wrote them
		if strings.HasSuffix(name, "/") {
			mode = fs.ModeDir
		}
		if err := f.add(name, mode, entry.Open); err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) add(name string, mode fs.FileMode, open func() (io.ReadCloser, error)) error {
	switch f.left.Entries--; {
	case f.left.Entries < 0:
		return fmt.Errorf("it holds more than %d files", f.most.Entries)
	case !filepath.IsLocal(name):
		return fmt.Errorf("%q lies outside it", name)
	case mode.IsRegular():
		if err := f.save(filepath.Clean(name), mode&0o100|0o600, open); err != nil {
			return err
		}
	}
	if f.left.Bytes < 0 {
		return fmt.Errorf("it holds more than %g MiB", float64(f.most.Bytes)/(1<<20))
	}
	return nil
}

func (f *folder) save(name string, mode fs.FileMode, open func() (io.ReadCloser, error)) error {
	if err := f.root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	content, err := open()
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := f.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	written, err := io.Copy(file, io.LimitReader(content, f.left.Bytes+1))
	f.left.Bytes -= written
	return errors.Join(err, file.Close())
}
