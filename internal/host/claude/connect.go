package claude

import (
	"cmp"
	"maps"
	"slices"

	"outrigger/internal/host"
	"outrigger/internal/host/cmdhook"
)

func connect(r host.Request) (host.Connection, error) {
	settings, state := userFiles(r.Getenv, r.UserHome)
	var edits []host.Edit
	set := func(value any, path ...string) {
		edits = append(edits, host.Edit{File: settings, Path: path, Value: value})
	}
	if !r.OwnLogin {
		// The helper starts the server too. Claude Code runs it again after a 401.
		set(cmdhook.Line(cmdhook.TokenCommand(r)...), "apiKeyHelper")
		set("disable", "permissions", noAutoMode)
		r.Token = "" // one in the environment would beat the helper's
		env := variables(r)
		if cmp.Or(r.Getenv("http_proxy"), r.Getenv("HTTP_PROXY"), r.Getenv("https_proxy"), r.Getenv("HTTPS_PROXY")) != "" {
			maps.Copy(env, host.Direct(r.URL, r.Getenv))
		}
		for _, name := range slices.Sorted(maps.Keys(env)) {
			set(env[name], "env", name)
		}
	}
	set(false, "disableAllHooks")
	for _, h := range hooks(r) {
		edits = append(edits, host.Edit{File: settings, Path: []string{"hooks", h.Event}, Value: h.Group(), Item: true})
	}
	edits = append(edits, host.Edit{File: state, Path: []string{"mcpServers", host.ProviderID}, Value: toolServer(r)})
	for i := range edits {
		edits[i].Strict = true
	}
	return host.Connection{
		Edits: edits,
		Notes: []string{"A project's own disableAllHooks setting, or --bare, can switch the guards off in plain `claude`. Under `outrigger claude` neither can."},
	}, nil
}
