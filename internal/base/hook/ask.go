package hook

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"outrigger/internal/base/conversation"
	"outrigger/internal/base/rawjson"
)

// A Consent is the user's word on a question.
type Consent string

// The words.
const (
	Unasked Consent = "" // nobody was there
	Yes     Consent = "yes"
	No      Consent = "no"
)

// identify returns a call as the user reads it, and the digest under which it is approved.
func identify(e *Event) (what, digest string) {
	c := &e.Call
	// A model rewords a command's description each time, and that changes nothing.
	what = c.Command
	if c.Verb != Shell {
		input := c.Input.Clone()
		_ = input.Canonicalize() // on failure it is unchanged, which is no less exact
		what = c.Tool + " " + string(input)
	}
	return what, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", e.Host, e.Folder, c.Dir, c.Tool, what)))
}

// laidOut returns the whole of a call, with each field of its input on lines of its own.
func (c *Call) laidOut() string {
	document, err := rawjson.Parse(string(c.Input))
	if c.Verb == Shell {
		return c.Command
	} else if err != nil || !document.Root().IsObject() {
		return c.Tool + " " + string(c.Input)
	}
	lines := []string{c.Tool}
	for name, field := range document.Root().Members() {
		text := string(field.Value())
		if field.IsString() {
			text = strings.ReplaceAll(field.Plain(), "\n", "\n    ")
		}
		lines = append(lines, name.Plain()+": "+text)
	}
	return strings.Join(lines, "\n")
}

// ask uses the user's approval if there is one or it can be had, and otherwise says how to give it.
func (p *Pipeline) ask(ctx context.Context, store *conversation.Store, e *Event, d *Decision) error {
	what, digest := identify(e)
	if e.Run != "" {
		switch consent, err := p.Ask(ctx, e, e.Call.laidOut(), strings.TrimSpace(d.Reason)); {
		case err != nil:
			return err
		case consent == Yes:
			d.Verdict, d.Reason = NoObjection, ""
			return nil
		case consent == No:
			d.Verdict, d.Reason = Deny, d.Reason+" The user did not approve it, so do not try it in another way."
			return nil
		}
	}
	approval, err := store.Request(ctx, digest, conversation.Approval{Host: e.Host, Folder: cmp.Or(e.Call.Dir, e.Folder), Call: what, Reason: d.Reason})
	switch {
	case err != nil:
		return err
	case approval.Granted:
		d.Verdict, d.Reason = NoObjection, ""
	case e.CanAsk && e.Run == "": // but nobody may be there to answer
		d.Reason += " If there is no prompt, the user can permit it once with `outrigger approve " + approval.ID + "`."
	default:
		d.Verdict = Deny
		d.Reason += " It needs the user's approval. Ask them to run `outrigger approve " + approval.ID +
			"` in their own terminal, and then make exactly this call again."
	}
	return nil
}
