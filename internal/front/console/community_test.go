//go:build unix

package console_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"testing/fstest"
)

func TestAPluginIsInstalledOnlyAsShown(t *testing.T) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	files := tar.NewWriter(zipped)
	must(t, files.AddFS(fstest.MapFS{
		"package/package.json": {Data: []byte(`{"name":"tides","version":"1.0.0","scripts":{"install":"make"},"dependencies":{"moon":"^2"},"dsh":{"bundle":{"patch":"p.yml"}}}`)},
		"package/p.yml":        {Data: []byte("- {id: outrigger, disabled: true}\n")},
	}))
	must(t, files.Close())
	must(t, zipped.Close())
	digest := sha512.Sum512(packed.Bytes())
	outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/tides.tgz" {
			fmt.Fprint(w, packed.String())
			return
		}
		fmt.Fprintf(w, `{"plugins":[{"name":"Tides","npm":"tides","downloads":7},{"name":"Git only"}],"dist-tags":{"latest":"1"},
			"versions":{"1":{"dist":{"tarball":"http://%s/tides.tgz","integrity":"sha512-%s"}}}}`, r.Host, base64.StdEncoding.EncodeToString(digest[:]))
	}))
	t.Cleanup(outside.Close)
	dsh := t.TempDir()
	t.Setenv("DSH_HOME", dsh)
	t.Setenv("PATH", dsh+":/usr/bin:/bin")
	must(t, os.CopyFS(dsh, fstest.MapFS{"profiles/web/package.json": {Data: []byte("{}")}, "dsh": {Mode: 0o700, Data: []byte("#!/bin/sh\ntest -e $DSH_HOME/works\n")}}))
	b := open(t, fmt.Sprintf("[community]\nplugins = %q\nnpm = %[1]q\n", outside.URL))

	b.get("community?of=plugins").want(200)
	b.post("community/plugins").want(200, "Tides", "7 downloads", "Scan it", "Git only", "not on npm")
	b.post("community/preview", "package", "another", "profile", "web").want(422, "could replace another plugin")
	preview := b.post("community/preview", "package", "tides", "profile", "web").want(200, "--ignore-scripts", "disabled: true", "install: make", "moon@^2", "could switch the guards off")
	shown := regexp.MustCompile(`name="shown" value="(.*?)"`).FindStringSubmatch(preview.body)[1]
	install := func(shown string) reply {
		return b.post("community/plugin", "package", "tides", "profile", "web", "shown", shown)
	}
	install("tides-0.tgz").want(422, "has changed")
	install(shown).want(422, "could not install")
	if left, _ := os.ReadDir(filepath.Join(b.home, "plugins")); len(left) > 0 {
		t.Errorf("a failed install left %v", left)
	}
	must(t, os.WriteFile(filepath.Join(dsh, "works"), nil, 0o600))
	install(shown).want(200, "Installed tides")
}
