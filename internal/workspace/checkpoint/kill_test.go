package checkpoint

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// victimJob makes the test's program do one job, in which it is to be killed.
const victimJob = "CHECKPOINT_VICTIM"

type fatal struct{ *log.Logger }

func (fatal) Helper() {}

func victim(job string) {
	r := rigIn(fatal{log.Default()}, os.Args[1])
	r.settings.Checkpoints.Keep = 1
	fmt.Println("ready")
	r.must(r.in("", func(ctx context.Context, p *Project) (err error) {
		var plan *Plan
		switch job {
		case "create":
			_, err = p.Create(ctx, Checkpoint{})
		case "tidy":
			err = p.Tidy(ctx, time.Now(), true)
		case "undo":
			plan, err = p.PlanUndo(ctx, "", Options{})
		default:
			plan, err = p.PlanRestore(ctx, job, Options{})
		}
		if plan == nil || err != nil {
			return err
		}
		return p.Apply(ctx, plan)
	}))
	fmt.Println("done")
	os.Exit(0)
}

// kill runs a job in a process of its own, and kills it as soon as due says so.
// It returns how long the job ran, and whether it was cut short.
func (r *rig) kill(job string, due func(time.Duration) bool) (time.Duration, bool) {
	r.t.Helper()
	cmd := exec.Command(os.Args[0], filepath.Dir(r.root))
	cmd.Env, cmd.Stderr = append(os.Environ(), victimJob+"="+job, "GORACE=atexit_sleep_ms=0"), os.Stderr
	stdout, err := cmd.StdoutPipe()
	r.must(err)
	r.must(cmd.Start())
	lines := bufio.NewScanner(stdout)
	lines.Scan()
	began, finished := time.Now(), make(chan bool, 1)
	go func() { finished <- lines.Scan() }()
	for len(finished) == 0 && !due(time.Since(began)) {
		time.Sleep(50 * time.Microsecond)
	}
	took := time.Since(began)
	_ = cmd.Process.Kill()
	done := <-finished
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() > 0 {
		r.t.Fatalf("%s failed", job)
	}
	return took, !done
}

func TestKilledAtAnyPoint(t *testing.T) {
	const wanted, mostRounds, folders = 4, 60, 8
	for _, job := range []string{"create", "restore", "undo", "tidy"} {
		t.Run(job, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, 2))
			var whole time.Duration
			kills, midway := 0, 0
			for round := 0; kills < wanted; round++ {
				if round == mostRounds {
					t.Fatalf("only %d rounds were killed", kills)
				}
				r := newRig(t, "in/.git/HEAD", "nested")
				for i := range folders {
					r.write(fmt.Sprintf("%02d/edited", i), fmt.Sprint("old", i), fmt.Sprintf("%02d/swapped", i), "old", fmt.Sprintf("%02d/deleted/f", i), "old")
				}
				before, name, saved := r.state(""), job, ""
				if job != "create" {
					r.agent("one", "").shell(`for d in ??/edited; do d=${d%/*}; echo new $d | tee $d/edited > $d/added; done
						rm -r ??/deleted ??/swapped; mkdir $(ls -d ??/added | sed s/added/swapped/)`)
					saved = r.list()[0].ID
				}
				switch job {
				case "restore":
					name = saved
				case "tidy":
					r.write("junk", noise(400<<10)).create("")
					r.sh("rm junk")
					r.create("")
				}
				after := r.state("")

				// A round that is not killed, like the first, measures the job. Half are
				// killed at a random time, and half as soon as a random file has been written.
				delay, watched := time.Duration(random.Float64()*float64(whole)), r.at(fmt.Sprintf("%02d/deleted", random.IntN(folders/2)))
				took, killed := r.kill(name, func(running time.Duration) bool {
					if _, err := os.Lstat(watched); round%2 == 1 && (job == "restore" || job == "undo") {
						return err == nil
					}
					return round > 0 && running > delay
				})
				if killed {
					kills++
				} else {
					whole = took
				}

				touched, untouched := false, false
				for path, now := range r.state("") {
					if now != before[path] && now != after[path] && !strings.Contains(path, ".outrigger-") {
						t.Fatalf("%s is neither old nor new: %q", path, now)
					}
					touched, untouched = touched || now != after[path], untouched || now != before[path]
				}
				if touched && untouched {
					midway++
				}
				r.recover(job, saved, before, after, touched)
			}
			t.Logf("%d of %d kills came among the files", midway, kills)
		})
	}
}

// recover checks that the next run finishes the job, and that both states can be had.
func (r *rig) recover(job, saved string, before, after map[string]string, touched bool) {
	r.t.Helper()
	var safety Checkpoint
	for _, c := range r.list() {
		if c.Cause == Restored {
			safety = c
		}
	}
	switch job {
	case "create":
		saved = r.create("").ID
		r.sh("rm -r 0*")
		r.restore(saved)
	case "restore":
		r.restore(saved)
	default:
		r.do("", (*Project).PlanUndo, saved, Options{})
	}
	if r.wantState("", before); touched {
		r.restore(safety.ID)
		r.wantState("", after)
	}
}
