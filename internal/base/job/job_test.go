package job

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// registry returns one, and the states of the jobs that it has announced.
func registry(t *testing.T, path string) (*Registry, *[]State) {
	announced, mu := &[]State{}, sync.Mutex{}
	ended := func(j Job) {
		mu.Lock()
		defer mu.Unlock()
		*announced = append(*announced, j.State)
	}
	r, err := Open(Options{
		Path: path, Scrub: strings.NewReplacer("sk-key", "…").Replace, Ended: ended,
		Resume: map[string]Work{"video": func(_ context.Context, h *Handle) (string, error) { return "polled " + h.Ticket, nil }},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	return r, announced
}

func endless(ticket string) Work {
	return func(ctx context.Context, h *Handle) (string, error) {
		_ = h.Hold(ticket)
		<-ctx.Done()
		return "", ctx.Err()
	}
}

func TestAJobIsFollowedAndAnnouncedOnlyIfNobodyHasItsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, announced := registry(t, filepath.Join(t.TempDir(), "jobs.db"))
		slow := func(_ context.Context, h *Handle) (string, error) {
			h.Printf("one sk-key")
			time.Sleep(time.Minute)
			h.Printf("two")
			return "partly", errors.New("broke")
		}
		j, _ := r.Start(Job{Kind: "test"}, slow)
		first, _ := r.Read(t.Context(), Cursor{ID: j.ID, Patience: time.Second})
		if j, _ := r.Collect(t.Context(), j.ID, time.Second); j.State != Running || r.Live() != 1 {
			t.Errorf("%+v", j)
		}
		_, _ = r.Wait(t.Context(), j.ID)
		rest, _ := r.Read(t.Context(), Cursor{ID: j.ID, After: first.Next})
		if got := fmt.Sprintln(first.Lines, rest.Lines, rest.State, rest.Result, rest.Problem); got != "[one …] [two] failed partly broke\n" {
			t.Error(got)
		}

		j, _ = r.Start(Job{Kind: "test"}, slow)
		_, _ = r.Collect(t.Context(), j.ID, time.Hour)
		j, _ = r.Start(Job{Kind: "video"}, endless("ticket"))
		for range 2 {
			if j, err := r.Kill(t.Context(), j.ID); j.State != Killed || err != nil {
				t.Error(j, err)
			}
		}
		if !slices.Equal(*announced, []State{Failed}) {
			t.Error(*announced)
		}
	})
}

func TestAfterARestartOnlyATicketIsTakenUp(t *testing.T) {
	for _, crash := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			r, _ := registry(t, filepath.Join(t.TempDir(), "jobs.db"))
			want := map[string]string{}
			for _, c := range [][3]string{{"video", "t1", "done polled t1"}, {"video", "", "interrupted "}, {"other", "t2", "interrupted "}} {
				j, _ := r.Start(Job{Kind: c[0]}, endless(c[1]))
				want[j.ID] = c[2]
			}
			if synctest.Wait(); !crash {
				_ = r.Stop()
			}
			image := filepath.Join(t.TempDir(), "image.db")
			if _, err := r.db.Exec(`VACUUM INTO ?`, image); err != nil {
				t.Fatal(err)
			}
			next, _ := registry(t, image)
			for id, want := range want {
				if j, err := next.Wait(t.Context(), id); err != nil || string(j.State)+" "+j.Result != want {
					t.Errorf("crash %t: %+v, %v; want %s", crash, j, err, want)
				}
			}
		})
	}
}
