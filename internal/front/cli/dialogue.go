package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/width"

	"outrigger/internal/base/config"
)

// A phrase is a format in English and in Chinese, taking the same arguments.
type phrase struct{ en, zh string }

var (
	sayYesOrNo = phrase{"Please answer y or n.", "请输入 y 或 n。"}
	askToGoOn  = phrase{"Go on? [y/N]", "要继续吗？[y/N]"}
)

// An answer is a person's reply to a question of yes or no.
type answer int

const (
	unanswered answer = iota // nobody is there, or they only pressed Enter
	answerYes
	answerNo
)

// A dialogue speaks to the user in their language. Without a terminal it asks
// nothing, so that a script never hangs and piped text is never taken for consent.
type dialogue struct {
	*program
	chinese bool
	replies *bufio.Reader // nil when nobody can be asked
}

func (p *program) dialogue(s *config.Settings) *dialogue {
	d := &dialogue{program: p, chinese: s.Language == "zh"}
	if s.Language == "" {
		for _, name := range []string{"LANG", "LC_MESSAGES", "LC_ALL"} { // each overrides those before
			if locale := os.Getenv(name); locale != "" {
				d.chinese = strings.HasPrefix(strings.ToLower(locale), "zh")
			}
		}
	}
	if isTerminal(p.stdin) {
		d.replies = bufio.NewReader(p.stdin)
	}
	return d
}

// askUser is [program.dialogue] for a command that has not read the settings, and can do without.
func (p *program) askUser() *dialogue {
	_, settings, _ := loadSettings() // only the language is wanted
	return p.dialogue(cmp.Or(settings, config.Default()))
}

// yesFlag gives --yes to a command that asks through [program.agreed].
func yesFlag(cmd *cobra.Command, yes *bool) {
	cmd.Flags().BoolVarP(yes, "yes", "y", false, "do not ask")
}

// agreed asks a question, unless --yes has answered it.
func (p *program) agreed(yes bool, question phrase, args ...any) error {
	if !yes && p.askUser().yesOrNo(question, args...) != answerYes {
		return errors.New("nothing was changed: answer yes in a terminal, or pass --yes")
	}
	return nil
}

func (d *dialogue) language() string {
	if d.chinese {
		return "zh"
	}
	return "en"
}

func (d *dialogue) text(ph phrase, args ...any) string {
	if d.chinese {
		return fmt.Sprintf(ph.zh, args...)
	}
	return fmt.Sprintf(ph.en, args...)
}

func (d *dialogue) say(ph phrase, args ...any) { d.tell(d.text(ph, args...)) }

// line asks for a line of text, in lower case. The end of input answers this and
// every later question with nothing.
func (d *dialogue) line(question string) string {
	if d.replies == nil {
		return ""
	}
	fmt.Fprint(d.stderr, plain(question), " ")
	reply, err := d.replies.ReadString('\n')
	if err != nil {
		fmt.Fprintln(d.stderr)
		d.replies = nil
		return ""
	}
	return strings.ToLower(strings.TrimSpace(width.Narrow.String(reply))) // Chinese keyboards type full-width letters
}

func (d *dialogue) yesOrNo(ph phrase, args ...any) answer {
	for {
		switch d.line(d.text(ph, args...)) {
		case "":
			return unanswered
		case "y", "yes", "是", "是的", "好", "同意":
			return answerYes
		case "n", "no", "否", "不", "不是":
			return answerNo
		}
		d.say(sayYesOrNo)
	}
}

// hidden asks for a secret without showing it.
func (d *dialogue) hidden(ph phrase, args ...any) (string, error) {
	fd := int(d.stdin.(*os.File).Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	// Dying of Ctrl-C would leave the terminal without its echo.
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt)
	defer signal.Stop(interrupted)

	fmt.Fprint(d.stderr, d.text(ph, args...), " ")
	defer fmt.Fprintln(d.stderr)
	var secret []byte
	done := make(chan error, 1)
	go func() {
		var err error
		secret, err = term.ReadPassword(fd)
		done <- err
	}()
	select {
	case <-interrupted:
		return "", errors.Join(errors.New("interrupted: nothing was changed"), term.Restore(fd, state))
	case err := <-done:
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return string(secret), err
	}
}
