package codex

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/host"
	"outrigger/internal/host/cmdhook"
)

// An inspection is what Codex says of our hooks. It silently skips a hook unless
// its settings hold that hook's hash, and only Codex can say what the hash is.
type inspection struct {
	home      string // Codex's, as it spells it in keys
	ours      []trusted
	connected []string // the keys of a connection's copies of our hooks
}

type trusted struct {
	cmdhook.Hook
	key, hash string // the key is the one that the hook has in a launch
}

type listedHook struct {
	Key     string `json:"key"`
	Event   string `json:"eventName"`
	Command string `json:"command"`
	Source  string `json:"source"`
	Hash    string `json:"currentHash"`
}

func inspect(r host.Request) (inspection, error) {
	hooks := style().Hooks(r, cmdhook.NativeLine)
	settings := []setting{ // it only has to read its settings
		{"features.hooks", true}, {"features.plugins", false}, {"features.apps", false}, {"analytics.enabled", false},
	}
	for _, h := range hooks {
		settings = append(settings, setting{"hooks." + h.Event, []any{h.Group()}})
	}
	home, listed, err := listHooks(r, overrides(settings))
	if err != nil {
		return inspection{}, fmt.Errorf("asking Codex to trust Outrigger's hooks: %w; check that `codex` runs by itself, and is up to date", err)
	}
	found := inspection{home: home}
	for _, h := range hooks {
		i := slices.IndexFunc(listed, func(l listedHook) bool { return l.Source == "sessionFlags" && strings.EqualFold(l.Event, h.Event) })
		if i < 0 {
			return inspection{}, fmt.Errorf("this Codex does not load Outrigger's %s hook: update it, or ask your administrator to allow hooks", h.Event)
		}
		found.ours = append(found.ours, trusted{h, listed[i].Key, listed[i].Hash})
	}
	for _, l := range listed {
		if l.Source == "user" && isOurs(l.Command) {
			found.connected = append(found.connected, l.Key)
		}
	}
	return found, nil
}

// isOurs knows our hooks wherever the program was when they were written.
func isOurs(command string) bool {
	return strings.Contains(strings.ReplaceAll(command, "'", ""), " hook codex --home ")
}

// listHooks asks Codex's app server, which starts no conversation.
func listHooks(r host.Request, args []string) (home string, hooks []listedHook, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, "codex", append(args, "app-server")...)
	if r.Spawn != nil {
		cmd = r.Spawn(ctx, cmd.Args[1:]...)
	}
	cmd.Stderr, cmd.WaitDelay = &complaints, time.Second
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return "", nil, err
	}
	// If it has already gone, reading says so.
	_, _ = io.WriteString(in, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"outrigger","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{}}
`)
	home, hooks, err = readHooks(out)
	_, _ = in.Close(), cmd.Wait() // it ends with its input, and how no longer matters
	if said := strings.TrimSpace(complaints.String()); err != nil && said != "" {
		err = errors.New(said)
	}
	return home, hooks, err
}

func readHooks(replies io.Reader) (home string, hooks []listedHook, err error) {
	for decoder := jsontext.NewDecoder(replies); ; {
		var reply struct {
			Result struct {
				Home string `json:"codexHome"`
				Data []struct {
					Hooks  []listedHook `json:"hooks"`
					Errors []failure    `json:"errors"`
				} `json:"data"`
			} `json:"result"`
			Error *failure `json:"error"`
		}
		switch err := json.UnmarshalDecode(decoder, &reply); {
		case err != nil:
			return "", nil, fmt.Errorf("it gave no list: %w", err)
		case reply.Error != nil:
			return "", nil, errors.New(reply.Error.Message)
		case reply.Result.Home != "":
			home = reply.Result.Home
		case len(reply.Result.Data) > 0:
			if listing := reply.Result.Data[0]; len(listing.Errors) > 0 {
				return "", nil, errors.New(listing.Errors[0].Message)
			}
			return home, reply.Result.Data[0].Hooks, nil
		}
	}
}

type failure struct {
	Message string `json:"message"`
}
