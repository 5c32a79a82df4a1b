// Package magpie adds Outrigger to magpie as a provider. magpie is a gateway and
// no agent, so it takes our models, and neither tools nor hooks.
package magpie

import (
	"errors"
	"fmt"

	"outrigger/internal/host"
	"outrigger/internal/host/opencode"
)

// Host describes magpie. No version of it has been tested.
func Host() host.Host {
	return host.Host{Command: "magpie", Title: "magpie", Install: "curl -fsSL https://usemagpie.ai/install.sh | sh", Connect: connect}
}

// connect uses the OpenCode plugin, which magpie loads too. A plain provider could
// not start the server, and would keep a copy of the token.
func connect(r host.Request) (host.Connection, error) {
	if r.OwnLogin {
		return host.Connection{}, errors.New("magpie takes only Outrigger's models, so --own-login would attach nothing: leave it out")
	}
	plugin, err := opencode.LastingPlugin(r)
	return host.Connection{
		Files:    plugin.Files,
		Commands: [][]string{{"magpie", "plugin", "add", plugin.Dir}},
		Undo:     [][]string{{"magpie", "plugin", "rm", plugin.Dir}},
		Print:    fmt.Sprintf("magpie provider add %s url=%s/v1 key=\"$(outrigger token)\"\n", host.ProviderID, r.URL),
		Notes:    []string{"Finish with `magpie plugin login " + host.ProviderID + "`, which needs no key."},
	}, err
}
