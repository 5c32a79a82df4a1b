package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/base/config"
	"outrigger/internal/workspace/market"
	"outrigger/internal/workspace/relay"
	"outrigger/internal/workspace/tree"
)

func (p *program) serverAdd() *cobra.Command {
	var env, headers []string
	var inProject, sse bool
	cmd := p.projectCommand("add NAME (URL | -- COMMAND...)", "Add a server, and start it to list its tools", cobra.MinimumNArgs(2), func(c projectCall) error {
		s, err := relay.Describe(c.args[1:], env, headers)
		if err != nil {
			return usageError{err}
		}
		if s.InProject = s.InProject || inProject; sse {
			s.Transport = "sse"
		}
		return c.addServer(c.args[0], s)
	})
	cmd.Example = `  outrigger server add files -- npx -y @modelcontextprotocol/server-filesystem '${PROJECT}'
  outrigger server add search --env SEARCH_KEY -- uvx some-search-server
  outrigger server add tracker https://mcp.example.com/mcp --header 'Authorization: Bearer ${secret:token}'`
	cmd.Flags().StringArrayVarP(&env, "env", "e", nil, "`NAME=VALUE` for the command, or NAME to pass yours on")
	cmd.Flags().StringArrayVarP(&headers, "header", "H", nil, "`'NAME: VALUE'` for the address")
	cmd.Flags().BoolVar(&inProject, "in-project", false, "run a copy in the folder of each trusted project")
	cmd.Flags().BoolVar(&sse, "sse", false, "the address speaks the older SSE transport")
	return cmd
}

// addServer keeps a server that does not start, since it may only lack a sign-in or a secret.
func (c projectCall) addServer(name string, s config.Server) error {
	added, err := c.local.AddServer(name, s)
	if err != nil {
		return err
	}
	c.notef("Added %s: %s", name, added.Target())
	c.args = []string{name}
	return c.testServer()
}

func (p *program) serverImport() *cobra.Command {
	var local, yes bool
	cmd := p.projectCommand("import [FILE...]", "Copy the servers of Claude Code, Codex, OpenCode and dsh, or those in files", cobra.ArbitraryArgs, func(c projectCall) error {
		found, unread := c.local.Importable(c.args...)
		here, _ := tree.Root(".") // outside a project, none is for this one
		found = slices.DeleteFunc(found, func(f relay.Found) bool {
			left := f.Project != "" && (!local || filepath.Clean(f.Project) != here)
			if left {
				c.notef("%s is left out: Claude Code has it for %s alone. To offer it in every project, run this there with --local.", f.Name, f.Project)
			}
			return left
		})
		names := []string{}
		if len(found) == 0 {
			return c.say(names, unread, "There is nothing to import.")
		}
		for _, f := range found {
			c.notef("%s, from %s: %s", f.Name, f.File, f.Shown())
		}
		if err := c.agreed(yes, askToGoOn); err != nil {
			return errors.Join(unread, err)
		}
		for _, f := range found {
			if _, err := c.local.AddServer(f.Name, f.Server); err != nil {
				unread = errors.Join(unread, fmt.Errorf("%s was left out: %w", f.Name, err))
			} else {
				names = append(names, f.Name)
			}
		}
		c.notef("The files are unchanged. Take the servers out of them, or those hosts will have each twice.")
		return errors.Join(c.say(names, nil, "Imported: "+strings.Join(names, ", ")), unread)
	})
	yesFlag(cmd, &yes)
	cmd.Flags().BoolVar(&local, "local", false, "also those that Claude Code has for this project alone")
	return cmd
}

// searching returns a command that prints a page of a search.
func searching[T any](p *program, short string, find func(projectCall, market.Query) (market.Page[T], error), heading []string, row func(T) []string) *cobra.Command {
	var q market.Query
	cmd := p.projectCommand("search [WORD...]", short, cobra.ArbitraryArgs, func(c projectCall) error {
		q.Words = strings.Join(c.args, " ")
		page, err := find(c, q)
		if err != nil {
			return err
		}
		if page.Stale != "" {
			c.tell(page.Stale)
		}
		if page.Next != "" {
			c.notef("For more, add --after %q.", page.Next)
		}
		return c.print(page, func(w io.Writer) {
			cells := [][]string{heading}
			for _, item := range page.Items {
				cells = append(cells, row(item))
			}
			table(w, cells)
		})
	})
	cmd.Flags().StringVar(&q.Cursor, "after", "", "the `cursor` that the page before gave")
	return cmd
}

func (p *program) serverSearch() *cobra.Command {
	return searching(p, "Search the MCP registry by name",
		func(c projectCall, q market.Query) (market.Page[market.Offer], error) {
			return c.local.SearchRegistry(c.ctx, q)
		},
		[]string{"ID", "INSTALL", "DESCRIPTION"}, func(o market.Offer) []string {
			return []string{o.ID, map[bool]string{true: "ready", false: "by hand"}[len(o.Needs) == 0], fmt.Sprintf("%.100s", o.Description)}
		})
}

func (p *program) serverInstall() *cobra.Command {
	var yes bool
	cmd := p.projectCommand("install ID [NAME]", "Add a server from the registry, after showing what it runs", cobra.RangeArgs(1, 2), func(c projectCall) error {
		o, err := c.local.RegistryOffer(c.ctx, c.args[0])
		if err != nil {
			return err
		} else if len(c.args) == 2 {
			o.Name = c.args[1]
		}
		c.notef("%s %s is someone else's, and the registry does not vet it. It runs as:\n  %s", plain(o.ID), plain(o.Version), relay.Server{Server: o.Server}.Whole())
		if err := c.agreed(yes, askToGoOn); err != nil {
			return err
		}
		return c.addServer(o.Name, o.Server)
	})
	yesFlag(cmd, &yes)
	return cmd
}
