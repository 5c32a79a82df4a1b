package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"outrigger/internal/agent/run"
	"outrigger/internal/app"
	"outrigger/internal/host/dsh"
)

// engineDshCommand is for the bundle in dsh. These are commands, which an agent may not run,
// and not endpoints, since the agents' token must not be able to answer a question.
func (p *program) engineDshCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "dsh", Short: "What the bundle in dsh runs", Hidden: true}
	cmd.AddCommand(
		&cobra.Command{
			Use: "turn", Short: "Read a turn and then answers, and print its transcript, as lines of JSON",
			RunE: p.withLocal(func(cmd *cobra.Command, _ []string, l *app.Local) error { return p.dshTurn(cmd.Context(), l) }),
		},
		p.jsonFlag(&cobra.Command{
			Use: "forget CONVERSATION", Short: "Delete the runs that carried a conversation", Args: cobra.ExactArgs(1), RunE: p.withLocal(p.dshForget),
		}),
		p.jsonFlag(&cobra.Command{
			Use: "presets", Short: "Bring our presets up to date, and list those that were edited", RunE: p.withLocal(p.dshPresets),
		}))
	return cmd
}

func (p *program) dshTurn(ctx context.Context, l *app.Local) error {
	var turn dsh.Turn
	input := jsontext.NewDecoder(p.stdin, jsontext.AllowInvalidUTF8(true))
	if err := json.UnmarshalDecode(input, &turn); err != nil {
		return fmt.Errorf("reading the turn: %w", err)
	}
	at, err := sendDshTurn(ctx, l, turn)
	if err != nil {
		return err
	}
	// The turn lasts only as long as the input does, and so as dsh does.
	owned, interrupt := context.WithCancel(ctx)
	defer interrupt()
	go l.AwaitRun(owned, at) //nolint:errcheck // the transcript has the outcome
	go func(id string) {
		defer interrupt()
		var answer struct {
			Question string `json:"question"`
			Yes      bool   `json:"yes"`
		}
		for json.UnmarshalDecode(input, &answer) == nil {
			_ = l.Answer(ctx, id, answer.Question, answer.Yes) // it may have been answered in the console
		}
		if owned.Err() == nil {
			_, _ = l.StopRun(ctx, id) // in case the waiting had not begun
		}
	}(at.ID)
	for output := jsontext.NewEncoder(p.stdout, jsontext.AllowInvalidUTF8(true)); ; {
		update, err := l.WatchRun(ctx, at)
		if err != nil || len(update.Entries) == 0 && update.Info.State != run.Running {
			return err
		}
		for _, e := range update.Entries {
			if at.After = e.N; json.MarshalEncode(output, e) != nil || e.Kind == run.End {
				return nil // or nobody is reading
			}
		}
	}
}

func sendDshTurn(ctx context.Context, l *app.Local, turn dsh.Turn) (run.Cursor, error) {
	ties, err := dsh.LoadTies(l.Home, turn.Conversation)
	if err != nil {
		return run.Cursor{}, err
	}
	tie := ties[turn.Key()]
	if tie.Run != "" {
		if _, err := l.GetRun(ctx, tie.Run); err != nil { // it was deleted; any other fault will come again
			tie = dsh.Tie{}
		}
	}
	request, seen := turn.Request(tie)
	request.Env = os.Environ()
	receipt, err := l.Send(ctx, request)
	if err != nil {
		return run.Cursor{}, err
	}
	ties[turn.Key()] = dsh.Tie{Run: receipt.ID, Seen: seen}
	return receipt.Cursor, ties.Save(l.Home, turn.Conversation)
}

func (p *program) dshForget(cmd *cobra.Command, args []string, l *app.Local) error {
	ties, err := dsh.LoadTies(l.Home, args[0])
	if err != nil {
		return err
	}
	for _, tie := range ties {
		if _, err := l.DeleteRun(cmd.Context(), tie.Run); err != nil {
			return err
		}
	}
	if err := (dsh.Ties{}).Save(l.Home, args[0]); err != nil {
		return err
	}
	return p.print(len(ties), func(w io.Writer) { fmt.Fprintln(w, len(ties)) })
}

func (p *program) dshPresets(_ *cobra.Command, _ []string, l *app.Local) error {
	settings, err := l.Settings()
	if err != nil {
		return err
	}
	userHome, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	edited, err := dsh.SyncPresets(dsh.Home(os.Getenv, userHome), settings.Engines.Presets)
	if err != nil {
		return err
	}
	return p.print(edited, func(w io.Writer) { fmt.Fprintln(w, strings.Join(edited, "\n")) })
}
