package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/host/dsh/plugin"
	"outrigger/internal/workspace/market"
)

func (p *program) pluginCommand() *cobra.Command {
	var profile string
	var yes bool
	show := p.projectCommand("show PACKAGE", "Download and scan a plugin, and show what it would run", cobra.ExactArgs(1), func(c projectCall) error {
		preview, err := c.local.PreviewPlugin(c.ctx, c.args[0], profile)
		if err != nil {
			return err
		}
		return c.print(preview, func(w io.Writer) { writePreview(w, preview) })
	})
	install := p.projectCommand("install PACKAGE", "Do the same, and then install it in dsh", cobra.ExactArgs(1), func(c projectCall) error {
		preview, err := c.local.PreviewPlugin(c.ctx, c.args[0], profile)
		if err != nil {
			return err
		}
		if writePreview(c.stderr, preview); len(preview.Obstacles) == 0 {
			if err := c.agreed(yes, askToGoOn); err != nil {
				return err
			}
		}
		return c.say(preview, c.local.InstallPlugin(c.ctx, preview), "Installed "+preview.Name+". Restart dsh if it is running.")
	})
	yesFlag(install, &yes)
	for _, cmd := range []*cobra.Command{show, install} {
		cmd.Flags().StringVar(&profile, "profile", "web", "one of dsh's profiles")
	}
	cmd := &cobra.Command{Use: "plugin", Short: "Find and install the community's plugins for dsh"}
	cmd.AddCommand(show, install, searching(p, "List plugins, the most popular first",
		func(c projectCall, q market.Query) (market.Page[market.Plugin], error) {
			return c.local.SearchPlugins(c.ctx, q)
		},
		[]string{"PACKAGE", "DOWNLOADS", "STARS", "DESCRIPTION"}, func(p market.Plugin) []string {
			return []string{cmp.Or(p.Package, "("+p.Name+": not on npm)"), fmt.Sprint(p.Downloads), fmt.Sprint(p.Stars), fmt.Sprintf("%.100s", p.Description["en"])}
		}))
	return cmd
}

func writePreview(w io.Writer, p plugin.Preview) {
	section := func(title string, lines ...string) {
		if len(lines) > 0 {
			fmt.Fprintln(w, title)
		}
		for _, line := range lines {
			fmt.Fprintln(w, " ", plain(line))
		}
	}
	section(plain(p.Name+" "+p.Version)+" is installed by:", strings.Join(p.Command, " "))
	section("At every boot of dsh this is loaded, with all your rights:", strings.Split(strings.TrimSpace(p.Patch), "\n")...)
	section("Its install scripts, which are not run:", p.Scripts...)
	section("Its dependencies, which are fetched and not scanned:", p.Dependencies...)
	section("Warnings:", p.Warnings...)
	section("Conflicts, which keep it from being installed:", p.Obstacles...)
}
