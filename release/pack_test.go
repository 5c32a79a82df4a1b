package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"outrigger/internal/base/archive"
	"outrigger/internal/front/update"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return data
}

// packed returns a release of two systems' archives, whose programs are only their names.
func packed(t *testing.T) release {
	t.Helper()
	t.Chdir("..")
	r := release{version: "1.2.3", out: t.TempDir()}
	for _, system := range []string{"linux", "windows"} {
		must(t, r.write("outrigger_1.2.3_"+system+"_amd64.tar.gz", "", map[string][]byte{programName(system): []byte(system), noticesFile: nil}))
	}
	must(t, r.pack())
	return r
}

func TestEveryArchiveHasItsChecksum(t *testing.T) {
	r := packed(t)
	archives, err := filepath.Glob(filepath.Join(r.out, "*gz"))
	must(t, err)
	var want strings.Builder
	for _, path := range archives {
		fmt.Fprintf(&want, "%x  %s\n", sha256.Sum256(read(t, path)), filepath.Base(path))
	}
	if got := string(read(t, r.out, "SHA256SUMS")); got != want.String() || len(archives) != 9 {
		t.Errorf("the checksums are\n%swant 9:\n%s", got, &want)
	}

	var index update.Index
	must(t, json.Unmarshal(read(t, r.out, "releases.json"), &index))
	for _, system := range []string{"linux/amd64", "windows/amd64"} {
		if asset := index.Releases[0].Assets[system]; !strings.Contains(want.String(), asset.SHA256+"  "+asset.URL+"\n") {
			t.Errorf("the index has %+v for %s", asset, system)
		}
	}
}

func TestEachPackageHoldsItsProgramOrNamesThoseThatDo(t *testing.T) {
	r := packed(t)
	const needs = `"outrigger-win32-x64": "1.2.3"`
	for name, holds := range map[string]map[string]string{
		"npm-outrigger-linux-x64-1.2.3.tgz": {"outrigger": "linux", "package.json": `"x64"`, noticesFile: ""},
		"npm-outrigger-win32-x64-1.2.3.tgz": {"outrigger.exe": "windows", "package.json": `"win32"`},
		"outrigger-dsh-1.2.3-linux-x64.tgz": {"outrigger": "linux", "package.json": `"name": "outrigger-dsh"`},
		"npm-outrigger-dsh-1.2.3.tgz":       {"package.json": needs},
		"npm-opencode-outrigger-1.2.3.tgz":  {"package.json": needs},
		"npm-outrigger-cli-1.2.3.tgz":       {"package.json": needs, launcher: "#!"},
	} {
		dir := t.TempDir()
		must(t, archive.Unpack(filepath.Join(r.out, name), dir, update.Limits))
		holds["LICENSE"] = "MIT"
		for file, want := range holds {
			if got := string(read(t, dir, "package", file)); !strings.Contains(got, want) {
				t.Errorf("%s of %s lacks %s: %.500s", file, name, want, got)
			}
		}
		if info, err := os.Stat(filepath.Join(dir, "package", "outrigger")); err == nil && runtime.GOOS != "windows" && info.Mode()&0o100 == 0 {
			t.Errorf("the program of %s cannot be run", name)
		}
	}
}
