package shape

import (
	"fmt"
	"slices"
	"strings"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
)

const (
	longestName = 64
	noArguments = `{"type":"object","properties":{}}`
)

// A toolbox maps the client's tools to the names that the route sees, and back.
type toolbox struct {
	// lowered means that every tool has become a plain function with a flat,
	// valid name. Otherwise the route gets the client's own declarations.
	lowered bool
	byFlat  map[string]toolRef
}

type toolRef struct {
	namespace, name string
	style           llm.ToolStyle
	schema          rawjson.Value // only where calls may have to be read from markup
}

func (j *job) shapeTools(out *llm.Request) error {
	in := j.in.Tools
	j.tools.lowered = !j.native || j.in.RichTools && j.has(dialect.PlainTools) || len(in) > 0 && j.has(dialect.SubsetSchemas|dialect.BranchSchemas) ||
		slices.ContainsFunc(in, func(t llm.Tool) bool { return !validName(t.Name) })
	if len(in) == 0 {
		return nil
	}
	out.RawTools = j.maskJSON(out.RawTools)
	if j.tools.lowered {
		out.RawTools = ""
	}
	if out.RawTools != "" && !j.has(dialect.ToolMarkup) {
		return nil
	}

	j.tools.byFlat, out.Tools = make(map[string]toolRef, len(in)), make([]llm.Tool, 0, len(in))
	for _, t := range in {
		flat := j.tools.flatten(t.Namespace, t.Name)
		if _, repeated := j.tools.byFlat[flat]; repeated || t.Style == llm.Hosted {
			continue
		}
		ref := toolRef{namespace: t.Namespace, name: t.Name, style: t.Style}
		if j.has(dialect.ToolMarkup) {
			ref.schema = rawjson.Value(strings.Clone(string(t.Schema)))
		}
		j.tools.byFlat[flat] = ref
		out.Tools = append(out.Tools, llm.Tool{
			Name: flat, Description: j.mask(t.Description, inString), Strict: t.Strict, Cache: j.cacheMark(t.Cache),
			Schema: j.maskJSON(cleanSchema(objectSchema(t.Schema), j.Quirks)),
		})
	}
	switch {
	case out.RawTools != "":
		out.Tools = in
	case len(out.Tools) == 0:
		// Without its only tool, such as web search, a model would make the results up.
		return fmt.Errorf("this route cannot run the provider's own tool %q", in[0].Name)
	case out.Choice.Mode == llm.ChooseNamed:
		out.Choice = llm.Choice{Mode: llm.ChooseNamed, Name: j.tools.flatten(out.Choice.Namespace, out.Choice.Name)}
	}
	return nil
}

// objectSchema returns a tool's schema with the type that providers insist on.
func objectSchema(schema rawjson.Value) rawjson.Value {
	if strings.Trim(string(schema), "{} \t\r\n") == "" {
		return noArguments
	} else if !strings.Contains(string(schema), `"object"`) && !strings.Contains(string(schema), `"$ref"`) {
		return `{"type":"object",` + schema[1:]
	}
	return schema
}

func validName(name string) bool { return len(name) <= longestName && isWord(name) }

// flatten returns the name that the route sees. It ends in a hash if it had to
// be shortened or cleaned, or if another tool has taken it.
func (t *toolbox) flatten(namespace, name string) string {
	flat := name
	if namespace != "" && namespace != "functions" { // the latter is OpenAI's name for none
		flat = strings.TrimSuffix(namespace, "__") + "__" + name
	}
	if owner, taken := t.byFlat[flat]; validName(flat) && (!taken || owner.namespace == namespace && owner.name == name) {
		return flat
	}
	clean := strings.Map(func(r rune) rune {
		if isNotWord(r) {
			return '_'
		}
		return r
	}, flat)
	return fmt.Sprintf("%.*s_%08x", longestName-9, clean, hash(namespace, name)>>32)
}

func (t *toolbox) lowerCall(p *llm.Part) {
	if t.lowered {
		p.Name, p.Namespace, p.Style = t.flatten(p.Namespace, p.Name), "", llm.Function
	}
}

// find returns the tool that a model means by name. Models drop a namespace or
// add "functions.", which is forgiven as long as only one tool fits.
func (t *toolbox) find(name string) (ref toolRef, ok bool) {
	name = strings.TrimPrefix(name, "functions.")
	if ref, ok = t.byFlat[name]; ok {
		return ref, true
	}
	matches := 0
	for _, candidate := range t.byFlat {
		if candidate.name == name || candidate.namespace+"."+candidate.name == name {
			ref = candidate
			matches++
		}
	}
	return ref, matches == 1
}
