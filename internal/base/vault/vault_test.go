package vault

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestRacingProcessesAgreeOnAccessAndLoseNoKey(t *testing.T) {
	home := t.TempDir()
	made := make([]Access, 10)
	var wg sync.WaitGroup
	for i := range made {
		wg.Go(func() {
			v := Open(home)
			made[i] = must(v.Access())
			if err := v.Add("groq", Credential{ID: fmt.Sprint(i), Secret: "secret"}); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	stored := must(Open(home).Read())
	for _, access := range made {
		if diff := cmp.Diff(stored.Access, access); diff != "" {
			t.Error(diff)
		}
	}
	if a := stored.Access; len(stored.Providers["groq"]) != len(made) || a.Person == a.Agent || len(a.MaskKey) != 32 {
		t.Errorf("stored %+v", stored)
	}
	if mode := must(os.Stat(Open(home).Path())).Mode(); runtime.GOOS != "windows" && mode != 0o600 {
		t.Errorf("mode %v", mode)
	}
}

func TestRotatingChangesOnlyTheAgentsToken(t *testing.T) {
	v := Open(t.TempDir())
	want := must(v.Access())
	old := want.Agent
	want.Agent = must(v.RotateAgent())
	if diff := cmp.Diff(want, must(v.Access())); diff != "" || want.Agent == old {
		t.Errorf("token %q after %q\n%s", want.Agent, old, diff)
	}
}

func TestAPoolKeepsItsOrder(t *testing.T) {
	v := Open(t.TempDir())
	for _, c := range []Credential{{ID: "a", Secret: "1"}, {ID: "b", Secret: "2"}, {ID: "c", Secret: "3"}, {ID: "a", Secret: "4"}} {
		if err := v.Add("p", c); err != nil {
			t.Fatal(err)
		}
	}
	must(v.Remove("p", "b"))
	if diff := cmp.Diff([]Credential{{ID: "a", Secret: "4"}, {ID: "c", Secret: "3"}}, must(v.Read()).Providers["p"]); diff != "" {
		t.Error(diff)
	}
	if n := must(v.Remove("p", "")); n != 2 {
		t.Errorf("removed %d", n)
	}
	if err := v.Update("p", "a", func(*Credential) error { return nil }); !errors.Is(err, ErrNoCredential) {
		t.Errorf("updating a removed credential: %v", err)
	}
}

func TestANewerOrDamagedFileIsLeftAloneAndNeverQuoted(t *testing.T) {
	for text, want := range map[string]string{
		`{"version":2,"providers":"sk-hidden"}`:                    "newer release",
		`{"version":1,"providers":{"p":[{"expiry":"sk-hidden"}]}}`: "damaged",
		`{"version":1,"providers":{"p":[{"secret":"sk-hidden"}]}`:  "damaged",
	} {
		v := Open(t.TempDir())
		if err := os.WriteFile(v.Path(), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, errAccess := v.Access()
		for _, err := range []error{errAccess, v.Add("p", Credential{})} {
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sk-hidden") {
				t.Errorf("%s: got %v, want %q", text, err, want)
			}
		}
		if got := string(must(os.ReadFile(v.Path()))); got != text {
			t.Errorf("the file became %s", got)
		}
	}
}
