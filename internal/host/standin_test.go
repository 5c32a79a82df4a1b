//go:build unix

package host_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// codexScript answers as Codex's app server does: $CODEX_SAYS if that is set, and
// otherwise a list of the hooks that its arguments give, and one of a connection's.
const codexScript = `#!/bin/sh
[ -z "$CODEX_SAYS" ] || { echo "$CODEX_SAYS"; exit; }
echo "{\"id\":1,\"result\":{\"codexHome\":\"$CODEX_HOME\"}}"
echo '{"method":"configWarning","params":{}}'
printf '{"id":2,"result":{"data":[{"hooks":['
for arg; do
	case $arg in hooks.*)
		event=${arg%%=*} event=${event#hooks.}
		printf '{"key":"flags:%s:0:0","eventName":"%s","source":"sessionFlags","currentHash":"hash of %s"},' $event $event $event
	esac
done
echo '{"key":"theirs","source":"user","command":"lint"},{"key":"connected","source":"user","command":"/old hook codex --home /state"}]}]}}'
cat >/dev/null
`

// TestMain puts the stand-in first on the PATH, so that no real Codex is ever run.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "codex")
	if err == nil {
		defer func() { _ = os.RemoveAll(dir) }()
		err = os.WriteFile(filepath.Join(dir, "codex"), []byte(codexScript), 0o700)
	}
	if err == nil {
		err = os.Setenv("PATH", dir+":/usr/bin:/bin")
	}
	if err != nil {
		panic(fmt.Sprint("writing the stand-in for Codex: ", err))
	}
	m.Run()
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}
