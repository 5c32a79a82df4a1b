package manage

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"outrigger/internal/base/config"
	"outrigger/internal/front/admin"
	"outrigger/internal/gateway/provider"
)

// Readdress returns what must change with a provider's address. If that is another server's,
// what the user said of the old one is forgotten, and it is refused if keys would go along.
func Readdress(before admin.Provider, address string) (Changes, error) {
	if !elsewhere(before.URL, address) {
		return nil, nil
	}
	// A key in one of the usual variables does not stand in the way of a first address.
	given := func(key provider.Key) bool { return before.Configured || !strings.HasPrefix(key.Label, "$") }
	if slices.ContainsFunc(before.Keys, given) {
		return nil, fmt.Errorf("%s has keys that were given for %s, and must not go to another server: "+
			"choose another name, or run `outrigger provider remove %[1]s` first", before.Name, before.URL)
	}
	return Changes{}.With(nil, "providers", before.Name, "price").With(nil, "providers", before.Name, "allowed"), nil
}

// ReaddressServer refuses an address at which an MCP server's headers would reach another.
func ReaddressServer(name string, before config.Server, address string) error {
	if len(before.Headers) > 0 && elsewhere(before.URL, address) {
		return fmt.Errorf("%s has headers that were given for its present address, and must not go to another server: remove them first", name)
	}
	return nil
}

// elsewhere reports whether an address that there was gives way to one with another scheme, host or port.
func elsewhere(from, to string) bool {
	origin := func(address string) string {
		u, err := url.Parse(strings.TrimSpace(strings.ReplaceAll(address, provider.Redacted, ""))) // as a password is shown
		if err != nil {
			return address
		}
		return u.Scheme + "://" + u.Host
	}
	return from != "" && !strings.EqualFold(origin(from), origin(to))
}
