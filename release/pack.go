package main

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/base/archive"
	"outrigger/internal/front/update"
	"outrigger/internal/host/dsh"
	"outrigger/internal/host/opencode"
	"outrigger/shells"
)

type object = map[string]any

// launcher is the command of the package outrigger-cli.
const launcher = "launch.cjs"

func (r release) pack() error {
	archives, _ := filepath.Glob(filepath.Join(r.out, "outrigger_"+r.version+"_*_*.tar.gz")) // a version has no pattern in it
	if len(archives) == 0 {
		return fmt.Errorf("%s has no archive of %s", r.out, r.version)
	}
	bundle, err := dsh.Package()
	plugin, pluginErr := opencode.Package()
	if err = errors.Join(err, pluginErr); err != nil {
		return err
	}
	entry := update.Release{Version: r.version, Dsh: dsh.Host().Tested, Assets: map[string]update.Asset{}}
	systems := object{}
	for _, path := range archives {
		words := strings.Split(strings.TrimSuffix(filepath.Base(path), ".tar.gz"), "_")
		system, processor := words[2], words[3]
		name, err := r.packSystem(path, system, processor, bundle)
		digest, digestErr := digestOf(path)
		if err = errors.Join(err, digestErr); err != nil {
			return err
		}
		systems[name], entry.Assets[system+"/"+processor] = r.version, update.Asset{URL: filepath.Base(path), SHA256: digest}
	}
	needs := object{"optionalDependencies": systems}
	command := object{"name": "outrigger-cli", "description": "The outrigger command", "bin": object{"outrigger": launcher}, "optionalDependencies": systems}
	err = errors.Join(r.npm("", bundle, needs), r.npm("", plugin, needs), r.npm("", shells.Launcher(), command))
	index, indexErr := json.Marshal(update.Index{Releases: []update.Release{entry}}, json.Deterministic(true), jsontext.WithIndent("  "))
	return errors.Join(err, indexErr, os.WriteFile(filepath.Join(r.out, "releases.json"), index, 0o666), r.sum())
}

// packSystem writes one system's npm package, whose name it returns, and a dsh tarball that needs no registry.
func (r release) packSystem(path, system, processor string, bundle map[string][]byte) (name string, err error) {
	scratch, err := os.MkdirTemp("", "release")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // it is scratch
	if err := archive.Unpack(path, scratch, update.Limits); err != nil {
		return "", err
	}
	files := map[string][]byte{}
	for _, name := range []string{programName(system), noticesFile} {
		if files[name], err = os.ReadFile(filepath.Join(scratch, name)); err != nil {
			return "", err
		}
	}
	asNode := strings.NewReplacer("windows", "win32", "amd64", "x64").Replace
	suffix := "-" + asNode(system) + "-" + asNode(processor)
	only := object{"os": []string{asNode(system)}, "cpu": []string{asNode(processor)}}
	whole := maps.Clone(bundle)
	maps.Copy(whole, files)
	only["publishConfig"] = object{"executableFiles": []string{programName(system)}}
	err = r.npm(suffix, whole, only)
	only["name"], only["description"] = "outrigger"+suffix, "The outrigger program, for one system"
	return "outrigger" + suffix, errors.Join(err, r.npm("", files, only))
}

// npm writes a package, with more fields in its manifest.
func (r release) npm(suffix string, files map[string][]byte, fields object) (err error) {
	manifest := object{"license": "MIT"}
	if own := files["package.json"]; own != nil {
		if err := json.Unmarshal(own, &manifest); err != nil {
			return err
		}
	}
	maps.Copy(manifest, fields)
	manifest["version"], files = r.version, maps.Clone(files)
	if files["package.json"], err = json.Marshal(manifest, json.Deterministic(true), jsontext.WithIndent("  ")); err != nil {
		return err
	} else if files["LICENSE"], err = os.ReadFile("LICENSE"); err != nil {
		return err
	}
	name := fmt.Sprintf("npm-%s-%s.tgz", manifest["name"], r.version)
	if suffix != "" {
		name = fmt.Sprintf("%s-%s%s.tgz", manifest["name"], r.version, suffix)
	}
	return r.write(name, "package/", files)
}

func (r release) sum() error {
	paths, _ := filepath.Glob(filepath.Join(r.out, "*"+r.version+"*gz")) // likewise
	var lines []byte
	for _, path := range paths {
		digest, err := digestOf(path)
		if err != nil {
			return err
		}
		lines = fmt.Appendf(lines, "%s  %s\n", digest, filepath.Base(path))
	}
	return os.WriteFile(filepath.Join(r.out, "SHA256SUMS"), lines, 0o666)
}

func digestOf(path string) (string, error) {
	data, err := os.ReadFile(path)
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:]), err
}
