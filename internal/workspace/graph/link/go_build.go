package link

import (
	"go/build/constraint"
	"path"
	"runtime"
	"slices"
	"strings"

	"outrigger/internal/base/shell"
)

// A build is a choice of Go's build tags. Files are linked for this machine where
// they can be, and otherwise for the first build that includes them.
type build struct {
	system, arch string
	noCgo        bool
	tags         string // divided by spaces
}

const (
	unixes  = "aix android darwin dragonfly freebsd hurd illumos ios linux netbsd openbsd solaris"
	systems = unixes + " js nacl plan9 wasip1 windows zos"
	arches  = "386 amd64 arm arm64 loong64 mips mipsle mips64 mips64le ppc64 ppc64le riscv64 s390x sparc64 wasm"
)

var hostBuild = build{system: runtime.GOOS, arch: runtime.GOARCH}

func (b build) has(tag string) bool {
	switch tag {
	case b.system, b.arch, "gc":
		return true
	case "unix":
		return shell.Among(b.system, unixes)
	case "cgo":
		return !b.noCgo
	}
	return strings.HasPrefix(tag, "go1.") || shell.Among(tag, b.tags) || shell.Among(b.system+":"+tag, "android:linux ios:darwin illumos:solaris")
}

// condition returns what a file's name and its //go:build line require, or nil.
func condition(u *Unit) constraint.Expr {
	e, _ := constraint.Parse(u.Go.Constraint) // a line that cannot be read requires nothing
	require := func(tag string) {
		if e == nil {
			e = &constraint.TagExpr{Tag: tag}
		} else {
			e = &constraint.AndExpr{X: e, Y: &constraint.TagExpr{Tag: tag}}
		}
	}
	name := path.Base(u.Path)
	if name[0] == '_' || name[0] == '.' {
		require("ignore")
	}
	words := strings.Split(strings.TrimSuffix(stem(name), "_test"), "_")[1:]
	for _, list := range []string{arches, systems} {
		if last := len(words) - 1; last >= 0 && shell.Among(words[last], list) {
			require(words[last])
			words = words[:last]
		}
	}
	return e
}

func (b build) includes(condition constraint.Expr) bool {
	return condition == nil || condition.Eval(b.has)
}

// buildFor returns a build that meets a condition. There is none for a file that is ignored.
func buildFor(condition constraint.Expr) (build, bool) {
	if hostBuild.includes(condition) {
		return hostBuild, true
	}
	tried := [3][]string{{hostBuild.system}, {hostBuild.arch}, {""}}
	all := ""
	condition.Eval(func(tag string) bool { // it visits every tag
		switch {
		case shell.Among(tag, systems):
			tried[0] = append(tried[0], tag)
		case shell.Among(tag, arches):
			tried[1] = append(tried[1], tag)
		case tag != "ignore" && len(tried[2]) < 8:
			tried[2], all = append(tried[2], tag), all+" "+tag
		}
		return false
	})
	for _, tags := range append(tried[2], all) {
		for _, system := range slices.Compact(append(tried[0], "linux", "windows", "plan9")) {
			for _, arch := range slices.Compact(append(tried[1], "arm", "wasm")) {
				for _, noCgo := range []bool{false, true} {
					if b := (build{system, arch, noCgo, tags}); b.includes(condition) {
						return b, true
					}
				}
			}
		}
	}
	return build{}, false
}
