package provider

import (
	"bytes"
	"cmp"
	_ "embed" // for the presets
	"slices"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"outrigger/internal/base/config"
	"outrigger/internal/base/dialect"
	"outrigger/internal/base/pattern"
)

// A Preset is what Outrigger knows of a provider before the user says anything.
// A custom provider has the zero value. Lists of models hold patterns over ids.
type Preset struct {
	Name  string `toml:"name"`
	Title string `toml:"title"`
	Site         // the international one
	China *Site  `toml:"cn"` // the mainland one, if its accounts are separate

	Protocol      dialect.Protocol `toml:"protocol"` // Chat unless stated
	Mixed         bool             `toml:"mixed"`    // the protocol depends on the model, and models.dev says how
	Local         bool             `toml:"local"`
	Contract      string           `toml:"contract"`       // for media and web search; OpenAI's unless stated
	NoChat        bool             `toml:"no_chat"`        // it is only for those
	SessionHeader string           `toml:"session_header"` // carries a stable id of the conversation
	FirstOutput   config.Duration  `toml:"first_output"`
	Quirks        []dialect.Quirk  `toml:"quirks"`
	Rules         []Rule           `toml:"rules"`

	KeyEnv     []string `toml:"key_env"`
	BaseEnv    []string `toml:"base_env"` // when one points elsewhere, the key in KeyEnv is for that other server
	AccountEnv string   `toml:"account_env"`
	Keyless    bool     `toml:"keyless"`   // its free models need no key
	NoBearer   bool     `toml:"no_bearer"` // the key goes in x-api-key alone
	SignIn     string   `toml:"sign_in"`   // the path of its PKCE page
	Balance    string   `toml:"balance"`   // the path that tells a key's balance

	Free        []string          `toml:"free"`         // models that cost nobody anything
	Plan        []string          `toml:"plan"`         // models that are free if the account's plan is
	ListsPrices bool              `toml:"lists_prices"` // its directory can be trusted on what is free
	Offer       map[string]string `toml:"offer"`        // what is free, by language
	Limits      []config.Limit    `toml:"limits"`

	// Trains says when prompts are trained on or logged: "always", on "free"
	// models, unless the "plan" is a paid one, or, if empty, not as far as is known.
	Trains string `toml:"trains"`

	Directory    string                  `toml:"directory"`     // relative to the base URL; "models" unless stated, or "none"
	DirectoryKey string                  `toml:"directory_key"` // the header for the key, if the directory has its own
	Roster       []string                `toml:"roster"`        // ids to offer when no directory has answered
	Models       map[string]config.Model `toml:"models"`        // facts that no directory gives
	Named        []string                `toml:"named"`         // if any, the other models are hidden at first
	Exclude      []string                `toml:"exclude"`       // listed, but not usable through Outrigger
	Flagship     []string                `toml:"flagship"`      // models to propose for a paid group, best first
	Catwalk      string                  `toml:"catwalk"`       // its id in the offline snapshot
}

// A Site is one of a provider's regional services.
type Site struct {
	BaseURL   string `toml:"base_url"`
	KeyPage   string `toml:"key_page"`
	TopUpPage string `toml:"top_up_page"`
	ModelsDev string `toml:"models_dev"` // its id at models.dev
}

// A Rule states facts about the models whose id, after its last slash, fits a
// pattern in Match and none in Except.
type Rule struct {
	Match    pattern.Set      `toml:"match"`
	Except   pattern.Set      `toml:"except"`
	On       dialect.Protocol `toml:"on"` // limits a family's rule to routes of one protocol
	Quirks   []dialect.Quirk  `toml:"quirks"`
	Protocol dialect.Protocol `toml:"protocol"`
	Trains   bool             `toml:"trains"`
	Remote   bool             `toml:"remote"` // a local server relays it to a hosted service
}

// China is the name of the region that [Preset.China] serves.
const China = "cn"

//go:embed presets.toml
var presetsFile []byte

type knowledge struct {
	Presets  []*Preset `toml:"provider"`
	Families []Rule    `toml:"family"`
}

var known = sync.OnceValue(func() (k knowledge) {
	if err := toml.NewDecoder(bytes.NewReader(presetsFile)).DisallowUnknownFields().Decode(&k); err != nil {
		panic("presets.toml: " + err.Error())
	}
	return k
})

// Presets lists the presets, those with the most useful free offers first. The
// caller must not modify them.
func Presets() []*Preset { return known().Presets }

// FindPreset returns the preset with that name, or nil.
func FindPreset(name string) *Preset {
	if i := slices.IndexFunc(Presets(), func(p *Preset) bool { return p.Name == name }); i >= 0 {
		return Presets()[i]
	}
	return nil
}

// HasDirectory reports whether the provider lists its models.
func (p *Preset) HasDirectory() bool { return p.Directory != "none" && !p.NoChat }

// DirectoryPath returns where it does so, relative to the base URL.
func (p *Preset) DirectoryPath() string { return cmp.Or(p.Directory, "models") }
