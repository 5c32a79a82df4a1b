package responses

import (
	"cmp"
	"strings"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

// Responses has three styles of tool that a client runs. In the vocabulary each
// takes JSON arguments, so any model can call it; here they regain their form.

const (
	searchTool     = "tool_search"
	freeformSchema = `{"type":"object","properties":{"input":{"type":"string","description":"The tool's whole input, as plain text."}},"required":["input"]}`
)

func (r *reader) tools(tools rawjson.Node, namespace string) {
	for n := range tools.Items() {
		var tool llm.Tool
		switch kind := n.Need("type"); {
		case kind.Text() == "function":
			tool = wire.ReadFunction(n)
		case kind.Text() == "custom":
			tool = llm.Tool{Style: llm.Freeform, Name: n.Need("name").Plain(), Description: n.Get("description").Text(), Schema: freeformSchema}
			tool.Description += `\n\nPass the raw text as the string argument \"input\".`
			if grammar := n.Get("format").Get("definition").Text(); grammar != "" {
				tool.Description += ` It must match this grammar:\n` + grammar
			}
		case kind.Text() == "namespace":
			r.tools(n.Get("tools"), n.Need("name").Plain())
			continue
		case kind.Text() == searchTool && n.Get("execution").Text() == "client":
			tool = llm.Tool{Style: llm.Search, Name: searchTool, Description: n.Get("description").Text(), Schema: n.Get("parameters").Object()}
		default:
			tool = llm.Tool{Style: llm.Hosted, Name: kind.Plain()}
		}
		tool.Namespace = namespace
		r.req.RichTools = r.req.RichTools || tool.Style != llm.Function || namespace != ""
		r.req.Tools = append(r.req.Tools, tool)
	}
}

// searchOutput offers the tools that a search found, from here on.
func (r *reader) searchOutput(n rawjson.Node) {
	before := len(r.req.Tools)
	r.tools(n.Get("tools"), "")
	if !n.Get("call_id").Exists() {
		r.add(llm.Assistant, llm.Part{Kind: llm.OpaquePart, Raw: n.Value()})
		return
	}
	var names []string
	for _, t := range r.req.Tools[before:] {
		names = append(names, t.Name)
	}
	found := rawjson.Quote("Tools now available: " + cmp.Or(strings.Join(names, ", "), "none") + ".")
	r.add(llm.User, llm.Part{Kind: llm.ResultPart, Style: llm.Search, ID: n.Get("call_id").Plain(), Raw: n.Get("tools").Value(), Parts: []llm.Part{{Text: found}}})
}

// readCall reads an item that calls a tool of the client's, if it is one.
func readCall(n rawjson.Node) (call llm.Part, ok bool) {
	call = llm.Part{Kind: llm.CallPart, ID: n.Get("call_id").Plain(), Name: n.Get("name").Plain(), Namespace: n.Get("namespace").Plain()}
	switch n.Get("type").Text() {
	case "function_call":
		call.Text = wire.ReadArguments(n.Get("arguments"))
	case "custom_tool_call":
		call.Style, call.Text = llm.Freeform, rawjson.Quote(`{"input":"`+string(n.Get("input").Text())+`"}`)
	case "tool_search_call":
		call.Style, call.Name, call.Text = llm.Search, searchTool, wire.ReadArguments(n.Get("arguments"))
		return call, n.Get("execution").Text() != "server"
	default:
		return call, false
	}
	return call, true
}

// writeCall writes the members of a call's item.
func writeCall(w *rawjson.Writer, p *llm.Part) {
	w.Fields(p.Extra, "").Plain("call_id", p.ID)
	switch p.Style {
	case llm.Search:
		w.Text("type", "tool_search_call").Text("execution", "client").Value("arguments", wire.ArgumentsObject(p.Text))
		return
	case llm.Freeform:
		w.Text("type", "custom_tool_call").Text("input", freeformInput(p.Text))
	default:
		w.Text("type", "function_call").Text("arguments", p.Text)
	}
	w.Plain("name", p.Name).OptionalPlain("namespace", p.Namespace)
}

// freeformInput unwraps a freeform tool's input. A model may give the one
// argument another name; anything else goes to the tool, which will say so.
func freeformInput(arguments llm.Text) llm.Text {
	doc, err := rawjson.Parse(arguments.Plain())
	if err != nil {
		return arguments
	}
	defer doc.Release()
	input, members := doc.Root().Get("input"), 0
	if input.IsString() {
		return input.Text()
	}
	for _, input = range doc.Root().Members() {
		members++
	}
	if members == 1 && input.IsString() {
		return input.Text()
	}
	return arguments
}
