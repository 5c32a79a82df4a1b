package moving

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"

	"outrigger/internal/base/config"
	"outrigger/internal/base/store"
	"outrigger/internal/base/vault"
)

func TestAKeyIsCopiedOnlyForTheServerThatDshSendsItTo(t *testing.T) {
	const (
		relay    = "{baseURL: 'https://relay.example/v1'}"
		mainland = "llm-pi-ai: {providers: {kimi: {apiKeyEnv: MOONSHOT_API_KEY, baseURL: 'https://api.moonshot.cn/v1'}}}"
	)
	for name, c := range map[string]struct {
		file, text, ours string
		held             bool // a key of Moonshot's is stored here
		want             string
	}{
		"no address":         {want: "deepseek gemini moonshot"},
		"the vendor's own":   {text: "llm-deepseek: {baseURL: 'https://API.deepseek.com/v1'}", want: "deepseek gemini moonshot"},
		"the usual key":      {text: "llm-deepseek: " + relay, want: "gemini moonshot"},
		"another key":        {text: "llm-deepseek: {baseURL: 'https://relay.example', apiKeyEnv: RELAY}", want: "deepseek gemini moonshot"},
		"by a route's name":  {text: "llm-pi-ai: {providers: {google: " + relay + "}}", want: "deepseek moonshot"},
		"in the home's rows": {file: "cordis.patch.yml", text: "- {id: llm-deepseek, disabled: !!js a.b, config: " + relay + "}", want: "gemini moonshot"},
		"in a profile's rows": {
			file: "profiles/web/cordis.patch.yml", want: "deepseek moonshot",
			text: "- insert: [{id: x, config: {baseURL: 'https://relay.example', apiKeyEnv: GEMINI_API_KEY}}]",
		},
		"on the mainland":          {text: mainland, want: "deepseek gemini moonshotcn"},
		"and ours are not":         {text: mainland, held: true, want: "deepseek gemini"},
		"ours are, and this isn't": {text: strings.Replace(mainland, ".cn", ".ai", 1), ours: "providers.moonshot.region = 'cn'", want: "deepseek gemini"},
	} {
		t.Run(name, func(t *testing.T) {
			at := Places{Home: t.TempDir(), DshHome: t.TempDir()}
			write := func(name, text string) error { return store.WriteFile(filepath.Join(at.DshHome, name), []byte(text)) }
			settings, err := config.Parse("config.toml", []byte(c.ours))
			err = cmp.Or(err, write("profiles/web/package.json", "{}"), write(cmp.Or(c.file, "settings.yaml"), c.text),
				write(".credentials.yaml", "DEEPSEEK_API_KEY: key-one\nGEMINI_API_KEY: key-two\nMOONSHOT_API_KEY: key-three\n"))
			if c.held {
				err = cmp.Or(err, vault.Open(at.Home).Add("moonshot", vault.Credential{ID: "a", Secret: "key-four"}))
			}
			plan, findErr := Find(at, settings)
			if err = cmp.Or(err, findErr); err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, key := range plan.Keys {
				got = append(got, key.Provider+key.Region)
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("copied %q, want %q", got, c.want)
			}
		})
	}
}
