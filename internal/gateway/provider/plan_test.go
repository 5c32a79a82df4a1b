package provider

import (
	"testing"

	"outrigger/internal/base/config"
	"outrigger/internal/base/vault"
)

func TestAnAnswerAboutAPlanHoldsOnlyForItsKeys(t *testing.T) {
	v := vault.Open(t.TempDir())
	configure := func(price, keys string) *Provider {
		t.Helper()
		r := NewRegistry(Options{Vault: v}) // as after a restart
		s, err := config.Parse("config.toml", []byte("[providers.gemini]\nprice = '"+price+"'"))
		if err == nil {
			err = r.Configure(s, map[string]string{"GEMINI_API_KEY": keys})
		}
		if err != nil {
			t.Fatal(err)
		}
		return r.Get("gemini")
	}
	for _, step := range []struct {
		price, keys string
		holds       bool
	}{
		{"free", "", true}, {"free", "a,b", true}, {"free", "b", true}, {"free", "b,c", false}, {"free", "a", true},
		{"paid", "c", true}, {"paid", "a", false},
	} {
		p := configure(step.price, step.keys)
		if (p.Settings.Price == step.price) != step.holds || p.Trains != (step.price == "free" || !step.holds) {
			t.Errorf("%+v: price %q, trains %v", step, p.Settings.Price, p.Trains)
		}
	}
}

func TestADirectorysClaimsBeatABlanketAnswer(t *testing.T) {
	const table = "base_url = 'http://127.0.0.1:1/v1'\nprice = 'free'"
	if got := terms(t, "mine/m", table, Claims{Priced: true}); got.Free {
		t.Error("a priced row is free")
	}
	if got := terms(t, "mine/m", table, Claims{Trains: true}); got.Blocked == "" {
		t.Error("a row that trains needs no consent")
	}
}
