package shape

import (
	"outrigger/internal/base/llm"
	"outrigger/internal/base/secret"
)

// A restorer puts masked secrets back into the answer and into tool arguments.
// Reasoning keeps its placeholders, because its signature covers them.
type restorer struct {
	emit    llm.Emit
	secrets *secret.Session // nil if nothing was masked
	kind    llm.EventKind   // of the run that current is restoring
	current *secret.Restorer
}

func newRestorer(secrets *secret.Session, emit llm.Emit) restorer {
	if secrets == nil || secrets.Len() == 0 {
		return restorer{emit: emit}
	}
	return restorer{emit: emit, secrets: secrets}
}

func (r *restorer) add(e llm.Event) error {
	if r.secrets == nil || e.Kind == llm.Pause || e.Kind == llm.Note && e.Name == "" || e.Kind == llm.Reasoning && e.Text == "" {
		return r.emit(e)
	}
	if e.Kind != r.kind || e.Extra != nil {
		if err := r.flush(); err != nil {
			return err
		}
	}
	if e.Kind == llm.TextDelta || e.Kind == llm.Arguments {
		if r.current == nil {
			depth := inString
			if e.Kind == llm.Arguments {
				depth = inArguments
			}
			r.kind, r.current = e.Kind, r.secrets.Restorer(depth)
		}
		e.Text = llm.Text(r.current.Write(string(e.Text)))
	}
	return r.emit(e)
}

// flush passes on the text that was held back as the possible start of a placeholder.
func (r *restorer) flush() error {
	if r.current == nil {
		return nil
	}
	rest := llm.Text(r.current.Flush())
	if r.current = nil; rest == "" {
		return nil
	}
	return r.emit(llm.Event{Kind: r.kind, Text: rest})
}
