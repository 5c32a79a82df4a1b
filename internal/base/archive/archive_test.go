package archive_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"outrigger/internal/base/archive"
)

type entry struct{ name, content, link string }

func tarred(entries []entry) []byte {
	var b bytes.Buffer
	zipped := gzip.NewWriter(&b)
	w := tar.NewWriter(zipped)
	for _, e := range entries {
		h := &tar.Header{Name: e.name, Size: int64(len(e.content)), Mode: 0o4755, Typeflag: tar.TypeReg}
		if e.link != "" {
			h.Typeflag, h.Linkname = tar.TypeSymlink, e.link
		}
		_ = w.WriteHeader(h)
		_, _ = w.Write([]byte(e.content))
	}
	_, _ = w.Close(), zipped.Close()
	return b.Bytes()
}

func zipped(entries []entry) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, e := range entries {
		h := &zip.FileHeader{Name: e.name, Method: zip.Deflate}
		if e.link != "" {
			h.SetMode(fs.ModeSymlink | 0o777)
		}
		file, _ := w.CreateHeader(h)
		_, _ = file.Write([]byte(e.content + e.link))
	}
	_ = w.Close()
	return b.Bytes()
}

func TestUnpack(t *testing.T) {
	half := strings.Repeat("x", 512<<10)
	for name, c := range map[string]struct {
		entries []entry
		cut     bool
		want    []string
		refusal string
	}{
		"plain":          {entries: []entry{{name: "a/b.txt", content: "b"}, {name: "./c"}}, want: []string{"into/a/b.txt", "into/c"}},
		"upwards":        {entries: []entry{{name: "a/../../out"}}, refusal: "lies outside it"},
		"through a link": {entries: []entry{{name: "up", link: ".."}, {name: "up/out"}}, want: []string{"into/up/out"}},
		"at the limit":   {entries: []entry{{name: "a", content: half}, {name: "b", content: half}}, want: []string{"into/a", "into/b"}},
		"too large":      {entries: []entry{{name: "a", content: half}, {name: "a", content: half + "x"}}, refusal: "more than 1 MiB"},
		"too many":       {entries: []entry{{name: "a"}, {name: "b"}, {name: "c"}, {name: "d"}}, refusal: "more than 3 files"},
		"cut short":      {entries: []entry{{name: "a", content: "a"}}, cut: true, refusal: " "},
	} {
		for kind, pack := range map[string]func([]entry) []byte{"tar": tarred, "zip": zipped} {
			t.Run(name+" "+kind, func(t *testing.T) {
				data, file, around := pack(c.entries), filepath.Join(t.TempDir(), "archive"), t.TempDir()
				if c.cut {
					data = data[:len(data)-6]
				}
				if err := os.WriteFile(file, data, 0o600); err != nil {
					t.Fatal(err)
				}
				err := archive.Unpack(file, filepath.Join(around, "into"), archive.Limits{Bytes: 1 << 20, Entries: 3})
				if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
					t.Fatalf("got %v, want %q", err, c.refusal)
				}
				var found []string
				_ = fs.WalkDir(os.DirFS(around), ".", func(path string, d fs.DirEntry, _ error) error {
					if info, _ := d.Info(); !d.IsDir() && (err == nil || !strings.HasPrefix(path, "into/") || info.Mode()&^0o700 != 0) {
						found = append(found, path)
					}
					return nil
				})
				if !slices.Equal(found, c.want) {
					t.Errorf("wrote %q, want %q", found, c.want)
				}
			})
		}
	}
}
