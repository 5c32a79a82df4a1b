package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"outrigger/internal/agent/run"
	"outrigger/internal/app"
	"outrigger/internal/host/dsh"
	"outrigger/internal/workspace/relay"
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
	l.Ask = p.lastingAsk()
	at, err := sendDshTurn(ctx, l, turn)
	if err != nil {
		return err
	}
	// The turn lasts only as long as the input does, and so as dsh does.
	owned, interrupt := context.WithCancel(ctx)
	defer interrupt()
	go l.AwaitRun(owned, at) //nolint:errcheck // the transcript has the outcome
	var printing sync.Mutex
	output := jsontext.NewEncoder(p.stdout, jsontext.AllowInvalidUTF8(true))
	emit := func(line any) error {
		printing.Lock()
		defer printing.Unlock()
		return json.MarshalEncode(output, line)
	}
	err = l.Lend(owned, at.ID, turn.Tools, func(errand relay.Errand) {
		_ = emit(map[string]any{"kind": "errand", "errand": errand}) // if nobody is reading, the turn ends
	})
	if err != nil {
		return err
	}
	go func(id string) {
		defer interrupt()
		passAnswers(ctx, l, id, input)
		if owned.Err() == nil {
			_, _ = l.StopRun(ctx, id) // in case the waiting had not begun
		}
	}(at.ID)
	for {
		update, err := l.WatchRun(ctx, at)
		if err != nil || len(update.Entries) == 0 && update.Info.State != run.Running {
			return err
		}
		for _, e := range update.Entries {
			if at.After = e.N; emit(e) != nil || e.Kind == run.End {
				return nil // or nobody is reading
			}
		}
	}
}

// passAnswers reads the user's answers to questions and dsh's to errands, until the input ends.
func passAnswers(ctx context.Context, l *app.Local, id string, input *jsontext.Decoder) {
	for {
		var answer struct {
			Question string       `json:"question"`
			Yes      bool         `json:"yes"`
			Errand   string       `json:"errand"`
			Result   relay.Result `json:"result"`
		}
		switch {
		case json.UnmarshalDecode(input, &answer) != nil:
			return
		case answer.Errand != "":
			_ = l.AnswerErrand(ctx, answer.Errand, answer.Result) // without the server, the turn ends too
		default:
			_ = l.Answer(ctx, id, answer.Question, answer.Yes) // it may have been answered in the console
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
