package app

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"outrigger/internal/base/config"
	"outrigger/internal/base/vault"
	"outrigger/internal/workspace/relay"
)

// AddServer saves one of the user's, with whatever may be a secret in the vault, and returns it as saved.
func (l *Local) AddServer(name string, s config.Server) (relay.Server, error) {
	s, values := relay.Conceal(s)
	err := config.Edit(l.Home, func(d *config.Document) error {
		if d.Has("servers", name) {
			return fmt.Errorf("there is an MCP server %s already: choose another name, or remove that one first", name)
		} else if err := d.SetServer(name, s); err != nil {
			return err
		} else if _, err := d.Settings(); err != nil {
			return err
		}
		return vault.Open(l.Home).UpdateServer(name, func(stored *vault.Server) error {
			*stored = vault.Server{Values: values}
			return nil
		})
	})
	return relay.Server{Server: s, Name: name}, err
}

// editServer changes the settings of one of the user's servers.
func (l *Local) editServer(name string, change func(*config.Document) error) error {
	return config.Edit(l.Home, func(d *config.Document) error {
		if !d.Has("servers", name) {
			return fmt.Errorf("you have no MCP server %q: `outrigger server list` shows them, and a project's are changed in its own settings", name)
		}
		return change(d)
	})
}

// RemoveServer forgets one of the user's, with its secrets.
func (l *Local) RemoveServer(name string) error {
	if err := l.editServer(name, func(d *config.Document) error { return d.Delete("servers", name) }); err != nil {
		return err
	}
	return vault.Open(l.Home).UpdateServer(name, func(stored *vault.Server) error {
		*stored = vault.Server{}
		return nil
	})
}

// SwitchServer turns one of the user's on or off.
func (l *Local) SwitchServer(name string, on bool) error {
	return l.editServer(name, func(d *config.Document) error { return d.Set(!on, "servers", name, "off") })
}

// AllowTools has the tools that match called without a question. With no pattern, none is.
func (l *Local) AllowTools(name string, patterns ...string) error {
	return l.editServer(name, func(d *config.Document) error {
		settings, err := d.Settings()
		if err != nil {
			return err
		} else if len(patterns) == 0 {
			return d.Delete("servers", name, "allow")
		}
		return d.Set(slices.Compact(slices.Sorted(slices.Values(append(settings.Servers[name].Allow, patterns...)))), "servers", name, "allow")
	})
}

// StoreSecret saves the value of a server's ${secret:KEY}.
func (l *Local) StoreSecret(folder, name, key, value string) error {
	v, err := l.configuredServer(folder, name)
	if err != nil {
		return err
	} else if names := v.SecretNames(); !slices.Contains(names, key) {
		return fmt.Errorf("the settings of %s do not name ${secret:%s}, only [%s]: put it in its env or headers first", name, key, strings.Join(names, " "))
	}
	return vault.Open(l.Home).UpdateServer(v.Owner(), func(stored *vault.Server) error {
		if stored.Values == nil {
			stored.Values = map[string]string{}
		}
		stored.Values[key] = value
		return nil
	})
}

// Importable returns the servers in files, or with none in the hosts' own settings, that we do
// not have yet. One whose name is another's gets a number. A file that cannot be read does not hide the others.
func (l *Local) Importable(files ...string) (found []relay.Found, err error) {
	settings, err := l.Settings()
	if err != nil {
		return nil, err
	}
	stored, err := vault.Open(l.Home).Read()
	if err != nil {
		return nil, err
	}
	// holder says whether a server has f's name, and whether that is f.
	holder := func(f relay.Found) (taken, same bool) {
		if i := slices.IndexFunc(found, func(other relay.Found) bool { return other.Name == f.Name }); i >= 0 {
			return true, f.Is(relay.Conceal(found[i].Server))
		}
		s, taken := settings.Servers[f.Name]
		return taken, taken && f.Is(s, stored.Servers[f.Name].Values)
	}
	named := len(files) > 0
	if userHome, _ := os.UserHomeDir(); !named && userHome != "" {
		files = relay.HostFiles(os.Getenv, userHome)
	}
	for _, file := range files {
		servers, unread := relay.ReadForeign(file)
		if named && servers == nil && unread == nil {
			unread = fmt.Errorf(`%s has no server to import: they stand under "mcpServers"`, file)
		}
		err = errors.Join(err, unread)
		for _, f := range servers {
			taken, same := holder(f)
			for name, n := f.Name, 2; taken && !same; n++ {
				f.Name = fmt.Sprintf("%.60s-%d", name, n)
				taken, same = holder(f)
			}
			if !taken {
				found = append(found, f)
			}
		}
	}
	return found, err
}
