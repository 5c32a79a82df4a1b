package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"outrigger/internal/scripted"
)

const (
	tidesAbout  = "Use when asked about the tides."
	saluteAbout = "Greets the harbour master."
	saluteBody  = "Say ahoy three times."
)

// addSkills installs one skill that a model applies, and one that is invoked by name.
func (w *world) addSkills() {
	w.write("pack/tides/SKILL.md", "---\nname: tides\ndescription: "+tidesAbout+"\n---\nRun scripts/tide.sh.\n")
	w.write("pack/tides/scripts/tide.sh", "echo high water at $((3 + 4))\n")
	w.write("pack/tides/references/ports.md", "Dover has two a day.\n")
	w.write("pack/salute/SKILL.md", "---\nname: salute\ndescription: "+saluteAbout+"\ndisable-model-invocation: true\n---\n"+saluteBody+"\n")
	must(w.t, w.outrigger("skill", "add", "--yes", filepath.Join(w.home, "pack")).err)
}

// wantCatalog checks that a model was told once of the one skill, and not at all of the other.
func wantCatalog(t *testing.T, step string) {
	t.Helper()
	if n := strings.Count(step, tidesAbout); n != 1 || strings.Contains(step, saluteAbout) || strings.Contains(step, saluteBody) {
		t.Errorf("the model heard of the one skill %d times, and should not have heard of the other:\n%s", n, tail(step))
	}
}

func TestSkillsAndChainsReachEveryEngine(t *testing.T) {
	t.Parallel()
	for _, e := range engineRigs() {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			on := "tool-failed"
			if e.engine == "codex" { // which does not say that a command failed
				on = "tool-finished"
			}
			s, settings := newStage(t)
			w := newWorld(t, settings, "[[chains.rules]]\nname = 'bail'\non = '"+on+"'\noutput = 'leak 2'\nrun = 'echo bailed $((2 * 21))'\n")
			e.install(w)
			w.addSkills()
			tides := filepath.Join(strings.TrimSpace(w.outrigger("skill", "offer").stdout), ".claude", "skills", "tides")
			reference := e.shell("cat " + tides + "/references/ports.md")
			if e.engine == "opencode" { // which would ask before that
				reference = call("outrigger_tool_call", object{"name": "outrigger_skill", "arguments": object{"name": "tides", "file": "references/ports.md"}})
			}
			s.calls("Done.",
				e.shell("sh "+tides+"/scripts/tide.sh"), reference,
				e.shell("echo gone > "+tides+"/SKILL.md"), e.shell("echo leak $((1 + 1)); exit 3"))
			w.runTask("Done.", "--engine", e.engine, "When is high water?")
			wantCatalog(t, s.lastStep())
			wantAll(t, "the last step", s.lastStep(), "high water at 7", "Dover has two a day.", "only the user may change", "bailed 42")
			if data, err := os.ReadFile(filepath.Join(tides, "SKILL.md")); err != nil || !strings.Contains(string(data), tidesAbout) {
				t.Errorf("the skill now reads %q: %v", data, err)
			}

			sign := "/"
			if e.engine == "codex" || e.engine == "opencode" {
				sign = "$"
			}
			s.calls("Ahoy.")
			w.runTask("Ahoy.", "--engine", e.engine, sign+"salute now")
			wantAll(t, "the invoked step", s.lastStep(), saluteBody)
		})
	}
}

func TestSkillsReachLaunchedAndConnectedHosts(t *testing.T) {
	t.Parallel()
	done := says(scripted.Reply{Text: "Done."})
	for _, a := range []agent{claudeCode(), codex()} {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			s, settings := newStage(t)
			w := newWorld(t, settings).install(a)
			w.addSkills()
			s.play(done)
			w.prompt(a, "a/m", a.task, "When is high water?").succeeded(t, "Done.")
			wantCatalog(t, s.lastStep())

			must(t, w.outrigger("connect", a.command, "-m", "a/m", "--yes").err)
			s.play(done)
			a.report(w.run(filepath.Join(w.home, "bin", a.command), append(a.task, "Please $salute now.")...)).succeeded(t, "Done.")
			wantAll(t, "the connected step", s.lastStep(), tidesAbout, saluteBody)
		})
	}
	t.Run("dsh", func(t *testing.T) {
		t.Parallel()
		s, settings := newStage(t)
		w := newWorld(t, settings).installDsh()
		w.addSkills()
		s.calls("Done.", call("skill", object{"name": "tides"}))
		wantAnswer(t, w.dshTask("When is high water?", "-m", "a/m"), "Done.")
		wantCatalog(t, s.lastStep())
		wantAll(t, "dsh's own skill tool", s.lastStep(), "Run scripts/tide.sh.", filepath.Join(".claude", "skills", "tides"))
	})
}
