package codex

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"outrigger/internal/host"
)

// The files in Codex's home.
const (
	configFile = "config.toml"
	hooksFile  = "hooks.json"
)

func connect(r host.Request) (host.Connection, error) {
	found, err := inspect(r)
	if err != nil {
		return host.Connection{}, err
	}
	c := host.Connection{Notes: []string{"Codex trusts a hook by its place in " + hooksFile + ". If you move Outrigger's, connect again."}}
	settings := toolSettings(r)
	if !r.OwnLogin {
		models, file, err := modelSettings(r)
		if err != nil {
			return c, err
		}
		settings, c.Files = append(models, settings...), []host.File{file}
		c.Notes = append(c.Notes, earlierConversations(found.home)...)
	}
	for _, s := range settings {
		c.Edits = append(c.Edits, host.Edit{File: filepath.Join(found.home, configFile), Path: strings.Split(s.key, "."), Value: s.value})
	}
	hooks, err := hookEdits(found)
	c.Edits = append(c.Edits, hooks...)
	return c, err
}

// hookEdits adds each hook after the user's own, and trusts it in that place.
func hookEdits(found inspection) (edits []host.Edit, err error) {
	file := filepath.Join(found.home, hooksFile)
	text, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	settings, err := host.ParseSettings(text)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read, so correct it first: %w", file, err)
	}
	theirs, _ := settings["hooks"].(host.Object)
	for _, h := range found.ours {
		groups, _ := theirs[h.Event].([]any)
		place := len(slices.DeleteFunc(groups, func(group any) bool { return isOurs(fmt.Sprint(group)) }))
		stem := strings.TrimSuffix(h.key, ":0:0") // a key is FILE:EVENT:GROUP:HANDLER
		key := fmt.Sprintf("%s:%s:%d:0", file, stem[strings.LastIndex(stem, ":")+1:], place)
		edits = append(edits,
			host.Edit{File: file, Path: []string{"hooks", h.Event}, Value: h.Group(), Item: true},
			host.Edit{File: filepath.Join(found.home, configFile), Path: []string{"hooks", "state", key}, Value: host.Object{"trusted_hash": h.hash}})
	}
	return edits, nil
}

// earlierConversations warns that Codex lists only those of its present provider.
func earlierConversations(home string) []string {
	var config struct {
		Provider string `toml:"model_provider"`
	}
	text, _ := os.ReadFile(filepath.Join(home, configFile)) // the edit reports what is wrong with it
	_ = toml.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &config)
	if saved, _ := os.ReadDir(filepath.Join(home, "sessions")); len(saved) == 0 || config.Provider == host.ProviderID {
		return nil
	}
	provider := cmp.Or(config.Provider, "openai")
	return []string{fmt.Sprintf("Codex lists only the conversations of its present provider, so those begun under %q are hidden until you disconnect. None is changed or lost.", provider)}
}
