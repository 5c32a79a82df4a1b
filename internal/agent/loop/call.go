package loop

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/agent/engine"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/files"
)

// A Tool is one of a loop's own, whose name a model sees without the prefix. One that
// touches no file is just Tool{Tool: tool.Declare(...)}.
type Tool struct {
	tool.Tool
	action func(jsontext.Value) hook.Action
	// A composite is no more than other calls, each of which is judged by itself.
	split func(jsontext.Value) []call
	chain bool // the first of them to fail ends it
}

type call struct {
	id, name string
	input    jsontext.Value
}

type result struct {
	text   string
	failed bool
	images []tool.Image
}

func failed(text string) result { return result{text: text, failed: true} }

func resultPart(id string, r result) llm.Part {
	parts := []llm.Part{textPart(r.text)}
	for _, image := range r.images {
		parts = append(parts, imagePart(image.Type, base64.StdEncoding.EncodeToString(image.Data)))
	}
	return llm.Part{Kind: llm.ResultPart, ID: id, Failed: r.failed, Parts: parts}
}

func imagePart(media, encoded string) llm.Part {
	return llm.Part{Kind: llm.ImagePart, Media: media, Text: rawjson.Quote(encoded)}
}

// offer returns the tools as a request lists them.
func (l *Loop) offer() (tools []llm.Tool, _ error) {
	var listings []tool.Listing
	for _, t := range l.Tools {
		listing := t.Listing()
		listing.Name = t.Name
		listings = append(listings, listing)
	}
	for _, t := range append(listings, l.Table.Listings()...) {
		schema, err := json.Marshal(t.Schema)
		if err != nil {
			return nil, err
		}
		tools = append(tools, llm.Tool{Name: t.Name, Description: rawjson.Quote(t.Description), Schema: rawjson.Value(schema)})
	}
	return tools, nil
}

// answerCalls runs a reply's calls in order, and gives each a result even if the turn is interrupted.
func (l *Loop) answerCalls(ctx context.Context, parts []llm.Part) (m llm.Message) {
	var notes []string
	for _, p := range parts {
		if p.Kind == llm.CallPart {
			m.Parts = append(m.Parts, resultPart(p.ID, l.perform(ctx, call{p.ID, p.Name, jsontext.Value(p.Text.Plain())}, &notes)))
		}
	}
	m.Parts = append(m.Parts, said(notes...).Parts...)
	return m
}

func (l *Loop) find(name string) (Tool, error) {
	if i := slices.IndexFunc(l.Tools, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return l.Tools[i], nil
	} else if t, err := l.Table.Find(name); err == nil && strings.HasPrefix(name, tool.Prefix) {
		return Tool{Tool: t}, nil
	}
	return Tool{}, fmt.Errorf("there is no tool %q: use those that you were given", name)
}

// perform carries out one call. What hooks have to tell the model is added to notes.
func (l *Loop) perform(ctx context.Context, c call, notes *[]string) result {
	if ctx.Err() != nil {
		return failed("The user interrupted the turn, so this call was not run.")
	}
	t, err := l.find(c.name)
	if err == nil {
		c.input, err = t.Check(c.input)
	}
	if err == nil && t.split != nil {
		return l.performAll(ctx, c, t, notes)
	}
	event := hook.Event{Kind: hook.BeforeTool, Call: hook.Call{ID: c.id, Tool: c.name, Input: c.input}}
	if err == nil && t.action != nil {
		event.Call.Action = t.action(c.input)
	}
	l.emit(engine.Event{Kind: engine.Call, ID: c.id, Tool: c.name, Verb: event.Call.Verb, Text: about(&event.Call)})
	var r result
	var diff string
	if err != nil {
		r = failed(err.Error())
	} else {
		r, diff = l.guarded(ctx, t, event, notes)
	}
	l.emit(engine.Event{Kind: engine.Result, ID: c.id, Text: r.text, Failed: r.failed, Diff: diff})
	return r
}

// guarded runs a tool between its two hooks.
func (l *Loop) guarded(ctx context.Context, t Tool, e hook.Event, notes *[]string) (r result, diff string) {
	before := e // which the steps may rewrite
	if d := l.decide(ctx, &before); d.Verdict >= hook.Ask || ctx.Err() != nil {
		return failed(cmp.Or(d.Reason, "The user interrupted the turn, so this call was not run.")), ""
	}
	changes := func() string { return "" }
	if e.Call.Verb == hook.Write {
		changes = files.Disk{Root: l.Caller.Folder, Open: true}.Watch(e.Call.Paths[0])
	}
	answer, err := t.Answer(ctx, l.Caller, e.Call.Input)
	if r = (result{text: cmp.Or(answer.Text, "(No output.)"), images: answer.Images}); err != nil {
		r = failed(err.Error())
	}
	diff = changes()
	e.Kind, e.Text, e.Call.Failed = hook.AfterTool, r.text, r.failed
	*notes = append(*notes, l.decide(context.WithoutCancel(ctx), &e).Context) // what an interrupted call changed is recorded too
	return r, diff
}

func (l *Loop) performAll(ctx context.Context, whole call, t Tool, notes *[]string) (all result) {
	const mostParts = 20
	parts := t.split(whole.input)
	if len(parts) == 0 || len(parts) > mostParts {
		return failed(fmt.Sprintf("Give %s from 1 to %d things to do.", t.Name, mostParts))
	}
	var texts []string
	for i, c := range parts {
		c.id = fmt.Sprintf("%s.%d", whole.id, i+1)
		r := l.perform(ctx, c, notes)
		part, _ := l.find(c.name) // a loop that has a composite has its parts
		texts = append(texts, fmt.Sprintf("== %s %s\n%s", c.name, about(&hook.Call{Action: part.action(c.input)}), strings.TrimSuffix(r.text, "\n")))
		if all.failed = r.failed && t.chain; all.failed {
			if i+1 < len(parts) {
				texts = append(texts, "What follows that was not run.")
			}
			break
		}
	}
	all.text = strings.Join(texts, "\n\n")
	return all
}

// about says what a call concerns, for a person to read.
func about(c *hook.Call) string {
	return cmp.Or(c.Command, c.Pattern, c.Filter, strings.Join(c.Paths, " "), string(c.Input))
}
