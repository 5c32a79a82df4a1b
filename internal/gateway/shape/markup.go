package shape

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"outrigger/internal/base/rawjson"
)

// A markupCall is a tool call that a model wrote in its chat template's notation.
type markupCall struct {
	id, name  string
	arguments rawjson.Value
}

const kimiOpener = "<|tool_calls_section_begin|>"

func markupOpeners() []string {
	return []string{"<tool_call>", "<｜DSML｜function_calls>", "<｜DSML｜tool_calls>", "<minimax:tool_call>", kimiOpener}
}

func markupCloser(opener string) string {
	if opener == kimiOpener {
		return "<|tool_calls_section_end|>"
	}
	return "</" + opener[1:]
}

// A notation has one pattern for a call, giving its name and body, and one for
// each parameter in the body. Without the latter, the body is JSON.
type notation struct{ call, parameter *regexp.Regexp }

var notations = sync.OnceValue(func() []notation {
	return []notation{
		{ // DeepSeek and MiniMax
			regexp.MustCompile(`(?s)<(?:｜DSML｜)?invoke name="([^"]+)">(.*?)</(?:｜DSML｜)?invoke>`),
			regexp.MustCompile(`(?s)<(?:｜DSML｜)?parameter name="([^"]+)"[^>]*>(.*?)</(?:｜DSML｜)?parameter>`),
		},
		{ // Qwen Coder
			regexp.MustCompile(`(?s)^<tool_call>\s*<function=([^>]+)>(.*)</function>\s*</tool_call>$`),
			regexp.MustCompile(`(?s)<parameter=([^>]+)>\n?(.*?)\n?</parameter>`),
		},
		{ // GLM
			regexp.MustCompile(`(?s)^<tool_call>\s*([\w.-]+)\s*(<arg_key>.*)?</tool_call>$`),
			regexp.MustCompile(`(?s)<arg_key>(.*?)</arg_key>\s*<arg_value>(.*?)</arg_value>`),
		},
		{ // Kimi
			regexp.MustCompile(`(?s)<\|tool_call_begin\|>\s*(\S+?)\s*<\|tool_call_argument_begin\|>(.*?)<\|tool_call_end\|>`),
			nil,
		},
	}
})

// parseMarkup returns the calls in one block of markup. It returns none unless
// every one is well formed and names a tool on offer.
func parseMarkup(block string, tools *toolbox) []markupCall {
	calls := parseJSONMarkup(block)
	for _, n := range notations() {
		if calls != nil {
			break
		}
		for _, match := range n.call.FindAllStringSubmatch(block, -1) {
			c := markupCall{name: match[1], arguments: rawjson.Value(match[2])}
			if n.parameter == nil {
				c.id = c.name
				c.name, _, _ = strings.Cut(c.name, ":")
			} else {
				ref, _ := tools.find(c.name)
				c.arguments = typedArguments(n.parameter.FindAllStringSubmatch(match[2], -1), ref.schema)
			}
			calls = append(calls, c)
		}
	}
	if slices.ContainsFunc(calls, func(c markupCall) bool {
		_, offered := tools.find(c.name)
		return !offered || !c.arguments.IsObject()
	}) {
		return nil
	}
	return calls
}

// parseJSONMarkup reads the Hermes notation, which is one JSON object.
func parseJSONMarkup(block string) []markupCall {
	doc, err := rawjson.Parse(strings.TrimSuffix(strings.TrimPrefix(block, "<tool_call>"), "</tool_call>"))
	if err != nil {
		return nil
	}
	defer doc.Release()
	arguments := cmp.Or(doc.Root().Get("arguments"), doc.Root().Get("parameters"))
	c := markupCall{name: doc.Root().Get("name").Plain(), arguments: cmp.Or(arguments.Value(), "{}")}
	if arguments.IsString() {
		c.arguments = rawjson.Value(arguments.Plain())
	}
	return []markupCall{c}
}

// typedArguments builds an object from parameters, which markup writes without
// quotes: only the schema can tell the number 7 from the text "7".
func typedArguments(parameters [][]string, schema rawjson.Value) rawjson.Value {
	var properties rawjson.Node
	if doc, err := rawjson.Parse(string(schema)); err == nil {
		defer doc.Release()
		properties = doc.Root().Get("properties")
	}
	var w rawjson.Writer
	w.Object("")
	for _, match := range parameters {
		name, value := strings.TrimSpace(match[1]), match[2]
		w.Field(rawjson.Field{Name: rawjson.Quote(name)})
		property := properties.Get(name)
		textual := !property.Exists() || strings.Contains(string(property.Get("type").Value()), `"string"`)
		if doc, err := rawjson.Parse(value); err == nil && !textual {
			w.Value("", cmp.Or(doc.Root().Value(), "null"))
			doc.Release()
		} else {
			w.Plain("", value)
		}
	}
	return rawjson.Value(w.End().Bytes)
}
