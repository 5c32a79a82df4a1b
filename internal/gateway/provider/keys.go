package provider

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/url"
	"slices"
	"strings"

	"outrigger/internal/base/vault"
)

// noKey is the ID of the pool's only entry when a provider is used without a key.
const noKey = "none"

// StoredKey is the label of a key in the vault.
const StoredKey = "stored key"

// KeyID derives the ID of a key, from which the key cannot be recovered.
func KeyID(secret string) string {
	sum := sha256.Sum256([]byte("outrigger key id\x00" + secret))
	return hex.EncodeToString(sum[:4])
}

// CleanKey returns the key in text that was pasted or piped, without the quotes,
// spaces and "Bearer" that come along. Its errors never quote the text.
func CleanKey(text string) (string, error) {
	key := strings.Trim(text, " \t\r\n\"'\u00a0\u200b\ufeff")
	key = strings.TrimSpace(strings.TrimPrefix(key, "Bearer "))
	switch {
	case key == "":
		return "", errors.New("the key is empty")
	case len(key) > 16<<10 || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", errors.New("that is not a key: a key is one word of ASCII characters, so copy it again")
	}
	return key, nil
}

// gatherKeys fills the pool: what the settings name, then what is stored, then
// what was noticed in the usual variables. The provider's previous state may be nil.
func (p *Provider) gatherKeys(stored []vault.Credential, env map[string]string, previous *Provider) {
	p.credentials = map[string]*credential{}
	add := func(id, label string, c *credential) {
		if p.credentials[id] != nil {
			return
		}
		if previous != nil && previous.credentials[id] != nil {
			c = c.continuing(previous.credentials[id])
		}
		p.credentials[id] = c
		p.Keys = append(p.Keys, Key{ID: id, Label: label})
	}
	addVariable := func(name string) {
		for text := range strings.SplitSeq(env[name], ",") {
			if key, err := CleanKey(text); err == nil {
				add(KeyID(key), "$"+name, newCredential(vault.Credential{Secret: key}))
			}
		}
	}

	own := p.Settings
	if own.KeyCommand != "" {
		add(KeyID("command "+own.KeyCommand), "key_command", &credential{command: own.KeyCommand})
	}
	addVariable(own.KeyEnv)
	for _, c := range stored {
		label := StoredKey
		if c.OAuth {
			label = "sign-in"
		}
		add(c.ID, label, newCredential(c))
	}
	if own.KeyEnv == "" && !p.redirected(env) {
		for _, name := range p.Preset.KeyEnv {
			addVariable(name)
		}
	}
	expectsKey := own.KeyEnv != "" || own.Device != nil
	if len(p.Keys) == 0 && !expectsKey && (p.Custom() || p.Preset.Keyless || p.Preset.Local) {
		add(noKey, "no key", newCredential(vault.Credential{}))
	}
}

// redirected reports whether the environment points the provider's usual clients
// at another server. The usual key is then that server's, or Outrigger's own, and
// must not be sent here.
func (p *Provider) redirected(env map[string]string) bool {
	return slices.ContainsFunc(p.Preset.BaseEnv, func(name string) bool {
		u, err := url.Parse(strings.TrimSpace(env[name]))
		return env[name] != "" && (err != nil || !strings.EqualFold(u.Host, p.base.Host))
	})
}
