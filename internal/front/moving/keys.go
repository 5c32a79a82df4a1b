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
	"outrigger/internal/host/dsh/conflict"
)

const global = "global" // the region that is not [provider.China]

// A Key is an API key of dsh's that belongs to a preset.
type Key struct {
	Name     string `json:"name"`
	Provider string `json:"provider"`
	Region   string `json:"region,omitempty"`
	Secret   string `json:"-"`
}

func (p *Plan) findKeys(at Places, settings *config.Settings) error {
	variables, managed := map[string]string{}, map[string]string{}
	layers, err := readLayers(at.DshHome)
	err = cmp.Or(err,
		read(at.DshHome, ".env", func(data []byte) (err error) { variables, err = godotenv.UnmarshalBytes(data); return err }),
		read(at.DshHome, ".credentials.yaml", func(data []byte) error { return yaml.Unmarshal(data, &managed) }))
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
		preset, servers := presets[i], serversOf(name, presets[i], "", layers)
		for _, base := range preset.BaseEnv {
			servers = append(servers, cmp.Or(os.Getenv(base), variables[base]))
		}
		region, fits := regionOf(preset, servers)
		own := settings.Providers[preset.Name]
		site := own.Region
		if site == "" && len(stored.Providers[preset.Name]) > 0 { // the keys that are here must not follow this one
			site = global
		}
		switch {
		case slices.ContainsFunc(stored.Providers[preset.Name], func(c vault.Credential) bool { return c.Secret == secret }):
		case !fits || own.BaseURL != "" || region != "" && site != "" && site != region:
			p.Notes = append(p.Notes, fmt.Sprintf("%s is not copied: it may be for another server than %s would use. `outrigger provider add` can set that up.", name, preset.Name))
		case region == provider.China:
			p.Keys = append(p.Keys, Key{name, preset.Name, region, secret})
		default:
			p.Keys = append(p.Keys, Key{name, preset.Name, "", secret})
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

// readLayers returns each file in which dsh can be given a server's address.
func readLayers(dshHome string) (layers []any, err error) {
	const patch = "cordis.patch.yml"
	names := []string{"settings.yaml", patch}
	for _, profile := range conflict.Names(dshHome) {
		names = append(names, filepath.Join("profiles", profile, patch))
	}
	layers = make([]any, len(names))
	for i, name := range names {
		err = cmp.Or(err, read(dshHome, name, func(data []byte) error { return yaml.Unmarshal(data, &layers[i]) }))
	}
	return layers, err
}

// serversOf returns the addresses that a section of dsh's settings sends a key to. One that
// names no key uses that of the vendor after whom it is named.
func serversOf(key string, preset *provider.Preset, section string, settings any) (servers []string) {
	rows, _ := settings.([]any)
	for _, row := range rows {
		servers = append(servers, serversOf(key, preset, "", row)...)
	}
	table, _ := settings.(map[string]any)
	vendor := strings.TrimPrefix(strings.TrimPrefix(section, "llm-"), "web-search-")
	usual := table["apiKeyEnv"] == nil && vendor != "" && (vendor == preset.Name || vendor == preset.ModelsDev)
	if address, named := table["baseURL"].(string); named && (usual || table["apiKeyEnv"] == key) {
		servers = append(servers, address)
	}
	for name, inner := range table {
		if id, isRow := table["id"].(string); isRow && name == "config" {
			name = id
		}
		servers = append(servers, serversOf(key, preset, name, inner)...)
	}
	return servers
}

// regionOf reports whether each of the servers is the preset's own, and of which region, if any is named.
func regionOf(preset *provider.Preset, servers []string) (region string, fits bool) {
	host := func(address string) string {
		u, err := url.Parse(strings.TrimSpace(address))
		if err != nil {
			return address
		}
		return strings.ToLower(u.Host)
	}
	for _, address := range servers {
		switch {
		case preset.China != nil && host(address) == host(preset.China.BaseURL):
			region = provider.China
		case host(address) == host(preset.BaseURL):
			region = cmp.Or(region, global)
		case address != "":
			return "", false
		}
	}
	return region, true
}
