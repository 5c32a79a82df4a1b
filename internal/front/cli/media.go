package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/base/job"
	"outrigger/internal/gateway/media"
)

func (p *program) mediaCommands() []*cobra.Command {
	cmd := &cobra.Command{Use: "media", Short: "Make images, video and speech, or transcribe audio"}
	cmd.AddCommand(
		p.makeCommand(config.Image, "image PROMPT", "Generate an image, or edit some, and print where it is saved"),
		p.makeCommand(config.Video, "video PROMPT", "Generate, edit or extend a video, and print where it is saved"),
		p.makeCommand(config.Speech, "speak TEXT", "Read a text aloud into a file; - reads standard input"),
		p.transcribeCommand(), p.mediaModelsCommand())
	return []*cobra.Command{cmd, p.searchCommand()}
}

const mediaModelHelp = "provider/model or a group, in place of the default"

func (p *program) makeCommand(product config.Product, use, short string) *cobra.Command {
	var paths []string
	r := media.Request{Product: product}
	cmd := p.projectCommand(use, short, cobra.MinimumNArgs(1), func(c projectCall) (err error) {
		if r.Prompt, err = c.words(c.args, 1<<20); err != nil {
			return err
		}
		j, err := c.local.MakeMedia(c.ctx, app.MediaOrder{Request: r, Folder: c.folder, Paths: paths})
		if err != nil {
			return err
		}
		return c.awaitMedia(j.ID)
	})
	flags := cmd.Flags()
	flags.StringVarP(&r.Model, "model", "m", "", mediaModelHelp)
	if product == config.Speech {
		flags.StringVar(&r.Voice, "voice", "", "in place of media.voice")
		flags.StringVar(&r.Format, "format", "", "mp3, wav, opus, aac or flac")
		return cmd
	}
	flags.StringArrayVar(&paths, "from", nil, "a file to start from; may be repeated")
	flags.StringVar(&r.Size, "size", "", "a ratio such as 16:9, or pixels such as 1024x768")
	if product == config.Image {
		flags.IntVarP(&r.Count, "count", "n", 0, "how many")
	} else {
		flags.IntVar(&r.Seconds, "seconds", 0, "how long")
		flags.BoolVar(&r.Extend, "extend", false, "continue the video in --from, instead of editing it")
	}
	return cmd
}

func (c projectCall) awaitMedia(id string) error {
	j, err := c.local.FollowJob(c.ctx, id, c.tell)
	switch {
	case err != nil:
		return fmt.Errorf("the job %s goes on, and `outrigger jobs output %[1]s` shows it: %w", id, err)
	case j.State != job.Done:
		return fmt.Errorf("%s", strings.TrimSpace(cmp.Or(j.Problem, "it was "+string(j.State))+"\n"+j.Result))
	}
	return c.say(map[string]any{"job": id, "files": strings.Split(j.Result, "\n")}, nil, j.Result)
}

func (p *program) transcribeCommand() *cobra.Command {
	var r media.Request
	cmd := p.projectCommand("transcribe FILE", "Print what is said in an audio file", cobra.ExactArgs(1), func(c projectCall) error {
		t, err := c.local.Transcribe(c.ctx, app.MediaOrder{Request: r, Folder: c.folder, Paths: c.args})
		return c.say(t, err, t.Text)
	})
	cmd.Flags().StringVarP(&r.Model, "model", "m", "", mediaModelHelp)
	cmd.Flags().StringVar(&r.Language, "language", "", "a code such as en or zh; by default it is detected")
	return cmd
}

func (p *program) mediaModelsCommand() *cobra.Command {
	return p.projectCommand("models", "List the models that make media, and the defaults", cobra.NoArgs, func(c projectCall) error {
		all, err := c.local.MediaModels(c.ctx)
		if err != nil {
			return err
		}
		rows := [][]string{{"MODEL", "MAKES", "PRICE"}}
		for _, m := range all.Models {
			rows = append(rows, []string{m.Route(), string(m.Makes), string(m.Class)})
		}
		return c.print(all, func(w io.Writer) {
			if len(all.Models) > 0 {
				table(w, rows)
			} else {
				fmt.Fprintln(w, "No provider lists one. Add one with `outrigger provider add`; any provider/model may be named.")
			}
			fmt.Fprintln(w)
			for _, product := range config.Products() {
				fmt.Fprintf(w, "media.%s: %s\n", product, plain(cmp.Or(all.Defaults[product], "none")))
			}
		})
	})
}
