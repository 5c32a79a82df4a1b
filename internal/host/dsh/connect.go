package dsh

import (
	"fmt"
	"path/filepath"
	"strings"

	"outrigger/internal/base/archive"
	"outrigger/internal/host"
	"outrigger/internal/host/dsh/conflict"
)

// connect installs the bundle in the profiles that r.Args name, or else in dsh's own two.
func connect(r host.Request) (c host.Connection, err error) {
	profiles := r.Args
	if len(profiles) == 0 {
		profiles = []string{"web", "headless"}
	}
	tarball, err := tarball(r)
	if err != nil {
		return c, err
	}
	c.Files = []host.File{tarball}
	for _, profile := range profiles {
		if profile == "" || strings.HasPrefix(profile, "-") {
			return c, fmt.Errorf("%q is not a profile: after --, give only the names of dsh's profiles, such as web", profile)
		}
		// pnpm adds nothing while an earlier tarball is listed and gone. With
		// --recursive, it does not mind if there is nothing to remove.
		remove := []string{"dsh", "plugin", "--profile", profile, "remove", "--recursive", PackageName}
		c.Commands = append(c.Commands, remove, []string{"dsh", "plugin", "--profile", profile, "add", tarball.Path})
		c.Undo = append(c.Undo, remove)
	}
	c.Notes = []string{"Restart dsh if it is running."}
	if !r.OwnLogin {
		c.Print = providerBlock(r)
		c.Notes = append(c.Notes, "A model that you have already picked in dsh stays its default until you pick one of Outrigger's.")
	}
	return c, nil
}

func tarball(r host.Request) (host.File, error) {
	files, err := installable(r, configure(r))
	if err != nil {
		return host.File{}, err
	}
	data, err := archive.Pack("package/", files)
	return host.File{Path: filepath.Join(r.Dir, PackageName+"-"+host.Digest(files)+".tgz"), Data: data}, err
}

// Package returns the bundle as it is published: for any home, and with a program of its own.
func Package() (map[string][]byte, error) {
	return installable(host.Request{Lineup: host.Lineup{Main: host.Model{ID: "auto"}}}, host.Object{"binary": host.Object{"__jsExpr": conflict.PackagedProgram}})
}

func installable(r host.Request, config host.Object) (map[string][]byte, error) {
	files, err := bundle()
	if err != nil {
		return nil, err
	}
	patch := []host.Object{{"insert": []host.Object{{"id": rowID, "name": PackageName, "disabled": conflict.Gate(r), "config": config}}}}
	if !r.OwnLogin {
		patch = append(patch, host.Object{"id": "agent-default-model", "config": selection(r.Main)})
	}
	files[patchName], err = host.Encode(patch)
	return files, err
}

// providerBlock is for those who want only the endpoint. It speaks Responses, the
// one protocol in which dsh sends its conversation's id.
func providerBlock(r host.Request) string {
	var b strings.Builder
	fmt.Fprintf(&b, `# For dsh's settings.yaml: the models only, with no tools or guards.
# Before starting dsh: export %[1]s="$(outrigger token)"
llm-pi-ai:
  providers:
    via-%[2]s:
      displayName: Outrigger
      api: openai-responses
      baseURL: %+[3]q
      apiKeyEnv: %[1]s
      models:
`, host.TokenVariable, host.ProviderID, r.URL+"/v1")
	for _, m := range r.Models() {
		window, output := m.Limits()
		input := "text"
		if m.Images {
			input += ", image"
		}
		fmt.Fprintf(&b, "        - { id: %+q, contextWindow: %d, maxTokens: %d, input: [%s] }\n", m.ID, window, output, input)
	}
	return b.String()
}
