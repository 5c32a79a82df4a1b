package moving

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joho/godotenv"
	"go.yaml.in/yaml/v3"

	"outrigger/internal/base/config"
	"outrigger/internal/base/vault"
	"outrigger/internal/gateway/provider"
)

// A Key is an API key of dsh's that belongs to a preset.
type Key struct {
	Name     string `json:"name"`
	Provider string `json:"provider"`
	Region   string `json:"region,omitempty"`
	Secret   string `json:"-"`
}

func (p *Plan) findKeys(at Places, settings *config.Settings) error {
	variables, managed, dshSettings := map[string]string{}, map[string]string{}, any(nil)
	err := cmp.Or(
		read(at.DshHome, ".env", func(data []byte) (err error) { variables, err = godotenv.UnmarshalBytes(data); return err }),
		read(at.DshHome, ".credentials.yaml", func(data []byte) error { return yaml.Unmarshal(data, &managed) }),
		read(at.DshHome, "settings.yaml", func(data []byte) error { return yaml.Unmarshal(data, &dshSettings) }))
	stored, vaultErr := vault.Open(at.Home).Read()
	if err = cmp.Or(err, vaultErr); err != nil {
		return err
	}
	maps.Copy(variables, managed)
	presets := provider.Presets()
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		i := slices.IndexFunc(presets, func(p *provider.Preset) bool { return slices.Contains(p.KeyEnv, name) })
		secret, unfit := provider.CleanKey(variables[name])
		if i < 0 || unfit != nil {
			if managed[name] != "" {
				p.Notes = append(p.Notes, name+" is not copied: it is a sign-in, or the key of no preset.")
			}
			continue
		}
		preset, servers := presets[i], serversOf(name, dshSettings)
		for _, base := range preset.BaseEnv {
			servers = append(servers, cmp.Or(os.Getenv(base), variables[base]))
		}
		region, fits := regionOf(preset, servers)
		switch own := settings.Providers[preset.Name]; {
		case slices.ContainsFunc(stored.Providers[preset.Name], func(c vault.Credential) bool { return c.Secret == secret }):
		case !fits || own.BaseURL != "" || region != "" && own.Region != "" && own.Region != region:
			p.Notes = append(p.Notes, fmt.Sprintf("%s is not copied: it may be for another server than %s would use. `outrigger provider add` can set that up.", name, preset.Name))
		default:
			p.Keys = append(p.Keys, Key{name, preset.Name, region, secret})
		}
	}
	return nil
}

// read passes on no word of a parser's, which may quote a secret.
func read(dir, name string, parse func([]byte) error) error {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil && parse(bytes.TrimPrefix(data, []byte("\uFEFF"))) != nil {
		return fmt.Errorf("%s is not in the form that dsh writes, so nothing was imported", filepath.Join(dir, name))
	}
	return err
}

// serversOf returns the addresses that dsh's settings send a key to, where they name one.
func serversOf(key string, settings any) (servers []string) {
	table, _ := settings.(map[string]any)
	if address, named := table["baseURL"].(string); named && table["apiKeyEnv"] == key {
		servers = append(servers, address)
	}
	for _, inner := range table {
		servers = append(servers, serversOf(key, inner)...)
	}
	return servers
}

// regionOf reports whether each of the servers is the preset's own, and if it is its mainland one.
func regionOf(preset *provider.Preset, servers []string) (region string, fits bool) {
	host := func(address string) string {
		u, err := url.Parse(strings.TrimSpace(address))
		if err != nil {
			return address
		}
		return strings.ToLower(u.Host)
	}
	for _, address := range servers {
		if preset.China != nil && host(address) == host(preset.China.BaseURL) {
			region = provider.China
		} else if address != "" && host(address) != host(preset.BaseURL) {
			return "", false
		}
	}
	return region, true
}
