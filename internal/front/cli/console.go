package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"outrigger/internal/front/admin"
)

func (p *program) consoleCommand() *cobra.Command {
	var entry admin.Entry
	var noBrowser bool
	cmd := p.jsonFlag(&cobra.Command{
		Use:   "console",
		Short: "Open the console in a browser",
		Long:  "Open the console in a browser. The link that it prints signs one browser in, once,\nwithin five minutes.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			entry.Folder, _ = os.Getwd() // without one, the pages offer the agents' folders
			var link string
			if err := p.ask(cmd.Context(), admin.OpConsole, entry, &link); err != nil {
				return err
			}
			if entry.SignOut {
				p.notef("Every browser is signed out.")
				return nil
			}
			if err := p.print(map[string]string{"url": link}, func(w io.Writer) { fmt.Fprintln(w, link) }); err != nil {
				return err
			}
			if !noBrowser && !p.json && entry.Frame == "" && !browse(link) {
				p.notef("No browser could be started. Open the link yourself, within five minutes.")
			}
			return nil
		},
	})
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the link")
	cmd.Flags().BoolVar(&entry.SignOut, "sign-out", false, "sign every browser out")
	cmd.Flags().StringVar(&entry.Frame, "frame", "", "for the dsh bundle: let the pages on this `port` frame the console")
	cmd.Flags().Lookup("frame").Hidden = true
	return cmd
}

// browse reports whether a browser seems to have opened the page.
func browse(page string) bool {
	browser.Stdout, browser.Stderr = nil, nil // a pipe would be held open by the browser
	failed := make(chan error, 1)
	go func() { failed <- browser.OpenURL(page) }()
	select {
	case err := <-failed:
		return err == nil
	case <-time.After(2 * time.Second): // some openers last as long as the browser
		return true
	}
}
