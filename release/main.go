// Command release builds what a release is made of.
//
//	go run ./release -version 1.2.3 [-out dist] [-only build|pack]
//
// It builds this system's archive, since the grammars need a C compiler, and then packs
// every archive that is in the folder: the npm packages, the dsh tarballs, the checksums and the
// index that `outrigger update` reads. A workflow builds on each system, and packs once.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/mod/semver"

	"outrigger/internal/base/archive"
)

type release struct{ version, out string }

func main() {
	log.SetFlags(0)
	var r release
	flag.StringVar(&r.version, "version", "", "a semantic version, such as 1.2.3")
	flag.StringVar(&r.out, "out", "dist", "the folder to write in")
	only := flag.String("only", "", "build or pack")
	flag.Parse()
	if r.version = strings.TrimPrefix(r.version, "v"); semver.Canonical("v"+r.version) != "v"+r.version {
		log.Fatal("give -version as MAJOR.MINOR.PATCH")
	} else if *only != "" && *only != "build" && *only != "pack" {
		log.Fatal("-only is build or pack")
	}
	err := os.MkdirAll(r.out, 0o777)
	if err == nil && *only != "pack" {
		err = r.build()
	}
	if err == nil && *only != "build" {
		err = r.pack()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func programName(system string) string {
	if system == "windows" {
		return "outrigger.exe"
	}
	return "outrigger"
}

func (r release) build() error {
	scratch, err := os.MkdirTemp("", "release")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // it is scratch
	name := programName(runtime.GOOS)
	program, flags := filepath.Join(scratch, name), "-s -w -X main.version="+r.version
	if runtime.GOOS != "darwin" { // so that it runs whatever C library there is
		flags += " -extldflags=-static"
	}
	if _, err := output("go", "build", "-trimpath", "-tags=netgo,osusergo", "-ldflags="+flags, "-o", program, "./cmd/outrigger"); err != nil {
		return err
	}
	files := map[string][]byte{}
	var errs []error
	add := func(name string) func([]byte, error) {
		return func(data []byte, err error) { files[name], errs = data, append(errs, err) }
	}
	add(name)(os.ReadFile(program))
	add(noticesFile)(notices())
	for _, page := range []string{"LICENSE", "README.md", "README.zh.md", "CHANGELOG.md"} {
		add(page)(os.ReadFile(page))
	}
	pages, _ := filepath.Glob("docs/*.md") // the patterns are valid
	images, _ := filepath.Glob("docs/images/*.png")
	for _, page := range append(pages, images...) {
		add(filepath.ToSlash(page))(os.ReadFile(page))
	}
	for shell, name := range map[string]string{"bash": "outrigger.bash", "zsh": "_outrigger", "fish": "outrigger.fish", "powershell": "outrigger.ps1"} {
		add("completions/" + name)(output(program, "completion", shell))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return r.write(fmt.Sprintf("outrigger_%s_%s_%s.tar.gz", r.version, runtime.GOOS, runtime.GOARCH), "", files)
}

func (r release) write(name, top string, files map[string][]byte) error {
	data, err := archive.Pack(top, files, "outrigger", "outrigger.exe", launcher)
	if err != nil {
		return err
	}
	fmt.Println(filepath.Join(r.out, name))
	return os.WriteFile(filepath.Join(r.out, name), data, 0o666)
}

func output(program string, args ...string) ([]byte, error) {
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=1"), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w", filepath.Base(program), args[0], err)
	}
	return out, err
}
