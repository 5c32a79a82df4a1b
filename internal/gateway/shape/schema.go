package shape

import (
	"slices"
	"strings"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
)

// cleanSchema rewrites a JSON Schema for a provider that takes only part of the
// language. What it leaves out only loosens the schema.
func cleanSchema(schema rawjson.Value, quirks dialect.Quirk) rawjson.Value {
	if schema == "" || !quirks.Has(dialect.SubsetSchemas|dialect.BranchSchemas) {
		return schema
	}
	doc, err := rawjson.Parse(string(schema))
	if err != nil {
		return schema
	}
	defer doc.Release()
	c := schemaCleaner{root: doc.Root(), budget: 8*len(schema) + 4096, indexes: map[rawjson.Node]map[string]rawjson.Node{}}
	if quirks.Has(dialect.SubsetSchemas) {
		c.subset("", c.root)
	} else {
		c.branches("", c.root, `"object"`)
	}
	return rawjson.Value(c.Bytes)
}

type schemaCleaner struct {
	rawjson.Writer
	root    rawjson.Node
	inside  []rawjson.Node // the references being inlined
	budget  int            // bytes of references that may still be inlined
	indexes map[rawjson.Node]map[string]rawjson.Node
}

// member is Get by an index, since a schema may have very many definitions.
func (c *schemaCleaner) member(object rawjson.Node, name string) rawjson.Node {
	if c.indexes[object] == nil {
		c.indexes[object] = map[string]rawjson.Node{}
		for name, member := range object.Members() {
			c.indexes[object][name.Plain()] = member
		}
	}
	return c.indexes[object][name]
}

// subset writes n in the OpenAPI subset that Gemini takes.
func (c *schemaCleaner) subset(name string, n rawjson.Node) {
	depth := len(c.inside)
	sources := c.sources(nil, n)
	defer func() { c.inside = c.inside[:depth] }()
	get := func(keyword string) (found rawjson.Node) {
		for _, source := range sources {
			if found = source.Get(keyword); found.Exists() {
				break
			}
		}
		return found
	}

	c.Object(name)
	c.subsetType(get("type"))
	for _, keyword := range [...]string{"description", "title", "pattern", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"} {
		c.Value(keyword, get(keyword).Value())
	}
	if constant, choices := get("const"), get("enum"); constant.IsString() {
		c.Array("enum").Value("", constant.Value()).EndArray()
	} else if texts := onlyStrings(choices); len(texts) > 0 {
		c.Texts("enum", texts)
	}
	if items := get("items"); items.IsArray() {
		c.subset("items", items.First())
	} else if items.Exists() || get("type").Value() == `"array"` {
		c.subset("items", items)
	}
	for _, keyword := range [...]string{"anyOf", "oneOf"} {
		if branches := get(keyword); branches.Len() > 0 {
			c.Array("anyOf")
			for branch := range branches.Items() {
				c.subset("", branch)
			}
			c.EndArray()
			break
		}
	}
	if get("properties").Exists() {
		c.subsetProperties(sources)
	}
	c.End()
}

// sources lists the schemas that together make up n: itself, what it refers to,
// and its allOf. A reference that loops or has been inlined too often adds nothing.
func (c *schemaCleaner) sources(list []rawjson.Node, n rawjson.Node) []rawjson.Node {
	if !n.IsObject() {
		return list
	}
	list = append(list, n)
	if path, local := strings.CutPrefix(n.Get("$ref").Plain(), "#"); local {
		target := c.root
		for _, step := range strings.Split(path, "/")[1:] {
			target = c.member(target, strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		}
		if size := len(target.Value()); size <= c.budget && len(c.inside) < 32 && !slices.Contains(c.inside, target) {
			c.budget -= size
			c.inside = append(c.inside, target)
			list = c.sources(list, target)
		}
	}
	for part := range n.Get("allOf").Items() {
		list = c.sources(list, part)
	}
	return list
}

func (c *schemaCleaner) subsetType(kind rawjson.Node) {
	if !kind.IsArray() {
		c.Value("type", kind.Value())
		return
	}
	kinds := onlyStrings(kind)
	if slices.Contains(kinds, "null") {
		c.Bool("nullable", true)
	}
	if kinds = slices.DeleteFunc(kinds, func(k llm.Text) bool { return k == "null" }); len(kinds) == 1 {
		c.Text("type", kinds[0])
	}
}

func (c *schemaCleaner) subsetProperties(sources []rawjson.Node) {
	declared := map[llm.Text]bool{}
	c.Object("properties")
	for _, source := range sources {
		for name, property := range source.Get("properties").Members() {
			if !declared[name] {
				declared[name] = true
				c.Field(rawjson.Field{Name: name})
				c.subset("", property)
			}
		}
	}
	c.End()
	var required []llm.Text
	for _, source := range sources {
		for _, name := range onlyStrings(source.Get("required")) {
			if declared[name] {
				required, declared[name] = append(required, name), false
			}
		}
	}
	c.Texts("required", required)
}

func onlyStrings(list rawjson.Node) (texts []llm.Text) {
	for item := range list.Items() {
		if item.IsString() {
			texts = append(texts, item.Text())
		}
	}
	return texts
}

// branches writes n as Moonshot wants it: a type stands inside each branch of an
// anyOf, not beside it, and a tuple is prefixItems.
func (c *schemaCleaner) branches(name string, n rawjson.Node, inherited rawjson.Value) {
	if !n.IsObject() {
		c.Value(name, n.Value())
		return
	}
	kind := n.Get("type").Value()
	if kind == "" {
		kind = inherited
	}
	if c.Object(name); n == c.root || !n.Peek("anyOf").IsArray() {
		c.Value("type", kind)
	}
	for keyword, value := range n.Members() {
		switch {
		case keyword == "type":
		case keyword == "anyOf" && value.IsArray():
			c.eachBranch("anyOf", value, kind)
		case (keyword == "items" || keyword == "prefixItems") && value.IsArray():
			c.eachBranch("prefixItems", value, "")
		case (keyword == "oneOf" || keyword == "allOf") && value.IsArray():
			c.eachBranch(string(keyword), value, "")
		case keyword == "items" || keyword == "additionalProperties":
			c.branches(string(keyword), value, "")
		case keyword == "properties" || keyword == "$defs" || keyword == "definitions":
			c.Object(string(keyword))
			for name, member := range value.Members() {
				if member.Exists() {
					c.Field(rawjson.Field{Name: name})
					c.branches("", member, "")
				}
			}
			c.End()
		case value.Exists():
			c.Field(rawjson.Field{Name: keyword, Value: value.Value()})
		}
	}
	c.End()
}

func (c *schemaCleaner) eachBranch(name string, list rawjson.Node, kind rawjson.Value) {
	c.Array(name)
	for branch := range list.Items() {
		c.branches("", branch, kind)
	}
	c.EndArray()
}
