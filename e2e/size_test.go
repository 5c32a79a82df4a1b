package e2e

import (
	"bytes"
	"os"
	"testing"
)

// A template may call any method by its name, so a program that can run one keeps them all: 20 MB here.
func TestTheLinkerMayDropUnusedMethods(t *testing.T) {
	program, err := os.ReadFile(binary)
	must(t, err)
	if bytes.Contains(program, []byte("text/template.(*state).evalField")) {
		t.Error("something runs a text/template or an html/template: find it with `go build -ldflags=-dumpdep`")
	}
}
