// Package shells holds the JavaScript that runs inside hosts. It relays events
// to the outrigger program, and decides nothing.
package shells

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"path"
)

//go:embed */* relay.js
var files embed.FS

const relay = "relay.js"

// Bundle returns the files of one host's shell by name, ready to be written side
// by side: relay.js is among them, and they import it from there.
func Bundle(host string) (map[string][]byte, error) {
	entries, err := fs.ReadDir(files, host)
	if err != nil {
		return nil, fmt.Errorf("reading the shell for %s: %w", host, err)
	}
	paths := []string{relay}
	for _, entry := range entries {
		paths = append(paths, path.Join(host, entry.Name()))
	}
	bundle := map[string][]byte{}
	for _, name := range paths {
		data, err := files.ReadFile(name)
		if err != nil {
			return nil, fmt.Errorf("reading the shell for %s: %w", host, err)
		}
		bundle[path.Base(name)] = bytes.ReplaceAll(data, []byte(`"../`+relay+`"`), []byte(`"./`+relay+`"`))
	}
	return bundle, nil
}
