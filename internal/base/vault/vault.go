// Package vault keeps secrets in one file that only its owner can read:
// Outrigger's own tokens, and the keys and sign-ins of providers. Every change
// reads the file again under a lock, so processes never undo each other's.
package vault

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/base/store"
)

const version = 1

// ErrNoCredential means that the credential to change is no longer stored.
var ErrNoCredential = errors.New("no such credential is stored")

// AgentPrefix begins every agents' token that is generated.
const AgentPrefix = "outrigger-agent-"

// Access holds Outrigger's own secrets.
type Access struct {
	Person  string `json:"person,omitzero"`   // opens everything
	Agent   string `json:"agent,omitzero"`    // opens models and tools only
	Console string `json:"console,omitzero"`  // signs the sessions of browsers
	MaskKey []byte `json:"mask_key,omitzero"` // makes placeholders stable but unguessable
}

// A Credential is a provider's API key, or the tokens of a sign-in.
type Credential struct {
	ID      string    `json:"id"`
	Secret  string    `json:"secret"`
	OAuth   bool      `json:"oauth,omitzero"`
	Refresh string    `json:"refresh,omitzero"`
	Expiry  time.Time `json:"expiry,omitzero"`
}

// Contents is everything in the file.
type Contents struct {
	Version   int                     `json:"version"`
	Access    Access                  `json:"access"`
	Providers map[string][]Credential `json:"providers"`
	Plans     map[string]Plan         `json:"plans,omitzero"`
	Servers   map[string]Server       `json:"servers,omitempty"`
}

// A Plan is what the user said of their plan at a provider, and of which keys.
type Plan struct {
	Price string   `json:"price"`
	Keys  []string `json:"keys"` // ids
}

// A Vault is the credentials file. It is safe for concurrent use.
type Vault struct{ path string }

// Open returns the vault under home. It touches nothing until it is used.
func Open(home string) *Vault { return &Vault{path: filepath.Join(home, "credentials.json")} }

// Path returns the file's name.
func (v *Vault) Path() string { return v.path }

// Read returns what is stored now. A missing file is an empty vault.
func (v *Vault) Read() (*Contents, error) {
	c := &Contents{Version: version}
	data, err := os.ReadFile(v.path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	if err != nil {
		return nil, err
	}
	// The decoder's own message is not passed on, because it may quote a secret.
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), c)
	switch {
	case c.Version > version:
		return nil, fmt.Errorf("reading %s: %w", v.path, store.ErrNewer)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: repair it, or move it aside and add your keys again", v.path)
	}
	return c, nil
}

// change saves what edit makes of the current contents, unless it fails.
func (v *Vault) change(edit func(*Contents) error) error {
	unlock, err := store.Lock(v.path)
	if err != nil {
		return err
	}
	defer unlock()

	c, err := v.Read()
	if err != nil {
		return err
	}
	if c.Providers == nil {
		c.Providers = map[string][]Credential{}
	}
	if err := edit(c); err != nil {
		return err
	}
	data, err := json.Marshal(c, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return errors.New("the credential is not text that can be stored")
	}
	return store.WriteFile(v.path, append(data, '\n'))
}

// Access returns Outrigger's own secrets, making them on first use.
func (v *Vault) Access() (Access, error) {
	c, err := v.Read()
	if err != nil {
		return Access{}, err
	}
	if a := c.Access; a.Person != "" && a.Agent != "" && a.Console != "" && len(a.MaskKey) > 0 {
		return a, nil
	}
	var made Access
	err = v.change(func(c *Contents) error {
		c.Access.fill()
		made = c.Access
		return nil
	})
	return made, err
}

// RotateAgent replaces the agents' token and returns the new one.
func (v *Vault) RotateAgent() (token string, err error) {
	err = v.change(func(c *Contents) error {
		c.Access.Agent = ""
		c.Access.fill()
		token = c.Access.Agent
		return nil
	})
	return token, err
}

// RotateConsole ends the session of every browser.
func (v *Vault) RotateConsole() error {
	return v.change(func(c *Contents) error {
		c.Access.Console = ""
		c.Access.fill()
		return nil
	})
}

func (a *Access) fill() {
	if a.Console == "" {
		a.Console = "outrigger-console-" + rand.Text()
	}
	if a.Person == "" {
		a.Person = "outrigger-person-" + rand.Text()
	}
	if a.Agent == "" {
		a.Agent = AgentPrefix + rand.Text()
	}
	if len(a.MaskKey) == 0 {
		a.MaskKey = make([]byte, 32)
		_, _ = rand.Read(a.MaskKey) // documented never to fail
	}
}

// Add puts a credential at the end of a provider's pool, or in the place of one
// with the same ID.
func (v *Vault) Add(provider string, cred Credential) error {
	return v.change(func(c *Contents) error {
		if i := c.find(provider, cred.ID); i >= 0 {
			c.Providers[provider][i] = cred
		} else {
			c.Providers[provider] = append(c.Providers[provider], cred)
		}
		return nil
	})
}

// Update changes one credential, holding the lock for as long as edit runs.
func (v *Vault) Update(provider, id string, edit func(*Credential) error) error {
	return v.change(func(c *Contents) error {
		i := c.find(provider, id)
		if i < 0 {
			return ErrNoCredential
		}
		return edit(&c.Providers[provider][i])
	})
}

// Remove deletes one of a provider's credentials, or all of them if id is empty,
// and returns how many went.
func (v *Vault) Remove(provider, id string) (removed int, err error) {
	err = v.change(func(c *Contents) error {
		pool := c.Providers[provider]
		kept := slices.DeleteFunc(pool, func(cred Credential) bool { return id == "" || cred.ID == id })
		removed = len(pool) - len(kept)
		if c.Providers[provider] = kept; len(kept) == 0 {
			delete(c.Providers, provider)
		}
		return nil
	})
	return removed, err
}

func (c *Contents) find(provider, id string) int {
	return slices.IndexFunc(c.Providers[provider], func(cred Credential) bool { return cred.ID == id })
}

// SetPlan records a provider's plan. The zero Plan forgets it.
func (v *Vault) SetPlan(provider string, plan Plan) error {
	return v.change(func(c *Contents) error {
		if c.Plans == nil {
			c.Plans = map[string]Plan{}
		}
		if c.Plans[provider] = plan; plan.Price == "" {
			delete(c.Plans, provider)
		}
		return nil
	})
}
