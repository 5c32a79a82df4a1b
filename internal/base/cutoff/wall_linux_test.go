package cutoff_test

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"outrigger/internal/base/cutoff"
)

// The test binary is the helper too, and the program behind the wall.
func TestMain(m *testing.M) {
	args := append(slices.Clone(os.Args), "")
	if wall, ok := strings.CutPrefix(args[1], "--wall="); ok {
		if cutoff.Enter(cutoff.Wall(wall), os.Args[4:]) != nil {
			os.Exit(cutoff.NotRun)
		}
	} else if args[1] == "dial" {
		_, theirs := net.Dial("tcp", args[2])
		l, own := net.Listen("tcp", "127.0.0.1:0")
		if own == nil {
			_, own = net.Dial("tcp", l.Addr().String())
		}
		fmt.Printf("the test's server: %t, its own: %t", theirs == nil, own == nil)
	} else {
		m.Run()
	}
}

func TestAWallKeepsAProgramFromTheTestsServer(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	self, _ := os.Executable()
	for wall, want := range map[cutoff.Wall]string{
		cutoff.None:      "the test's server: true, its own: true",
		cutoff.Namespace: "the test's server: false, its own: true",
		cutoff.Landlock:  "the test's server: false, its own: false",
	} {
		t.Run(string(wall), func(t *testing.T) {
			env := []string{"GORACE=atexit_sleep_ms=0"}
			if wall != cutoff.None && wall.Command(t.Context(), self, env).Run() != nil {
				t.Skip("this system does not offer it")
			}
			if got, err := wall.Command(t.Context(), self, env, self, "dial", server.Addr().String()).CombinedOutput(); string(got) != want {
				t.Errorf("it reached %s (%v), want %s", got, err, want)
			}
		})
	}
}

func TestAHelperThatFailsIsNoWall(t *testing.T) {
	if wall := cutoff.Strongest(t.Context(), "/bin/false"); wall != cutoff.None {
		t.Errorf("it claims %s", wall)
	}
}
