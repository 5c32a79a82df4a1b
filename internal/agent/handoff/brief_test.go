package handoff

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"outrigger/internal/agent/engine/roster"
)

func TestBriefIsBounded(t *testing.T) {
	const key = "ghp_" + "Zx81Qm4Lp0Rt7Vb2Nc9Ks5Wd3Hf6Jg1Ay8Ue"
	text := rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(rapid.SampledFrom([]string{"x", "测", "\n## "}).Draw(t, "unit"), rapid.IntRange(0, 1500).Draw(t, "times")) + " " + key
	})
	list := rapid.SliceOfN(text, 1, 8)
	rapid.Check(t, func(t *rapid.T) {
		b := Brief{
			Host: text.Draw(t, "host"), Goal: text.Draw(t, "goal"), Account: text.Draw(t, "account"), LastReply: text.Draw(t, "reply"), Start: "0123456789", Checkpoint: "0123456789",
			Requests: list.Draw(t, "requests"), Decisions: list.Draw(t, "decisions"), Changed: list.Draw(t, "changed"), Open: list.Draw(t, "open"),
		}.Bounded()
		brief := b.String()
		if len(brief) > Longest || !utf8.ValidString(brief) || strings.Contains(brief, key[:6]) || strings.Count(brief, "\n## ") != 8 || GoalOf(brief) != b.Goal {
			t.Fatalf("%d bytes:\n%s", len(brief), brief)
		}
	})
}

func TestTrayDeliversOnceToOneHost(t *testing.T) {
	tray := Tray{Home: t.TempDir(), Host: "codex", Folder: t.TempDir()}
	if err := tray.Leave(Brief{Goal: "finish"}); err != nil {
		t.Fatal(err)
	}
	for i, from := range []Tray{{tray.Home, "claude", tray.Folder}, {tray.Home, "codex", tray.Home}, tray, tray} {
		if text, err := from.Take(); err != nil || strings.Contains(text, "finish") != (i == 2) {
			t.Errorf("take %d: %q, %v", i, text, err)
		}
	}
}

func TestOfferNamesAnEngineThatIsSignedIn(t *testing.T) {
	engine := func(name string, ready, signedIn bool) roster.Status {
		return roster.Status{Name: name, Ready: ready, OwnLogin: true, SignedIn: signedIn}
	}
	unfit := []roster.Status{engine("broken", false, true), engine("stranger", true, false)}
	if offer := Offer("c", "dsh", unfit); offer != "" {
		t.Errorf("offered %q", offer)
	}
	offer := Offer("c; reboot", "claude", append(unfit, engine("claude", true, true), engine("codex", true, true)))
	if !strings.Contains(offer, "handoff 'c; reboot' --engine codex --own-login") {
		t.Errorf("offered %q", offer)
	}
}
