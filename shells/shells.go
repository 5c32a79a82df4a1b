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

//go:embed */* relay.js protocol.js program.cjs launch.cjs
var files embed.FS

// Bundle returns the files of one host's shell by name, ready to be written side
// by side: those that all shells share are among them, and are imported from there.
func Bundle(host string) (map[string][]byte, error) {
	entries, err := fs.ReadDir(files, host)
	if err != nil {
		return nil, fmt.Errorf("reading the shell for %s: %w", host, err)
	}
	paths := []string{"relay.js", "protocol.js", "program.cjs"}
	for _, entry := range entries {
		paths = append(paths, path.Join(host, entry.Name()))
	}
	bundle := map[string][]byte{}
	for _, name := range paths {
		data, err := files.ReadFile(name)
		if err != nil {
			return nil, fmt.Errorf("reading the shell for %s: %w", host, err)
		}
		bundle[path.Base(name)] = bytes.ReplaceAll(data, []byte(`from "../`), []byte(`from "./`))
	}
	return bundle, nil
}

// Launcher returns the files of the npm package that is only the outrigger command.
func Launcher() map[string][]byte {
	launcher := map[string][]byte{}
	for _, name := range []string{"program.cjs", "launch.cjs"} {
		launcher[name], _ = files.ReadFile(name) // it is embedded
	}
	return launcher
}
