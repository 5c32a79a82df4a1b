package syntax

import (
	"bytes"
	"embed"
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

// A Language is one of those that can be read.
type Language struct {
	Name   string
	Family string // languages of one family use each other's declarations, as do Java and Kotlin

	table      string
	extensions string

	once   sync.Once
	loaded *grammar
	traits Table
	err    error
}

var languages = [...]Language{
	{Name: "Go", Family: "go", extensions: ".go "},
	{Name: "TypeScript", Family: "script", table: "script", extensions: ".ts .mts .cts "},
	{Name: "TSX", Family: "script", table: "script", extensions: ".tsx "},
	{Name: "JavaScript", Family: "script", table: "script", extensions: ".js .jsx .mjs .cjs "},
	{Name: "Python", Family: "python", table: "python", extensions: ".py .pyi .pyw "},
	{Name: "Rust", Family: "rust", table: "rust", extensions: ".rs "},
	{Name: "Java", Family: "jvm", table: "java", extensions: ".java "},
	{Name: "Kotlin", Family: "jvm", table: "kotlin", extensions: ".kt .kts "},
	{Name: "C", Family: "c", table: "c", extensions: ".c "},
	{Name: "C++", Family: "c", table: "c", extensions: ".h .cc .cpp .cxx .c++ .hh .hpp .hxx .h++ "},
	{Name: "C#", Family: "csharp", table: "csharp", extensions: ".cs "},
	{Name: "Ruby", Family: "ruby", table: "ruby", extensions: ".rb .rake "},
	{Name: "PHP", Family: "php", table: "php", extensions: ".php "},
	{Name: "Swift", Family: "swift", table: "swift", extensions: ".swift "},
}

// LanguageOf returns the language that a file's name suggests, or nil.
func LanguageOf(file string) *Language {
	if extension := path.Ext(file); extension != "" && !strings.Contains(extension, " ") {
		extension = strings.ToLower(extension) + " "
		for i := range languages {
			if strings.Contains(languages[i].extensions, extension) {
				return &languages[i]
			}
		}
	}
	return nil
}

//go:embed languages/*.toml
var tables embed.FS

// Table returns the language's description, which for Go is empty.
func (l *Language) Table() *Table {
	_, _ = l.grammar() // a failure is reported by Parse
	return &l.traits
}

func (l *Language) grammar() (*grammar, error) {
	l.once.Do(func() {
		if l.table != "" {
			l.loaded, l.err = l.load()
		}
	})
	return l.loaded, l.err
}

func (l *Language) load() (*grammar, error) {
	text, err := tables.ReadFile("languages/" + l.table + ".toml")
	if err == nil {
		err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&l.traits)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the table of %s: %w", l.Name, err)
	}
	g, err := loadGrammar(l.Name)
	if err != nil {
		return nil, err
	}
	rules := map[string][]*rule{}
	for i := range l.traits.Rules {
		if r := &l.traits.Rules[i]; r.Only == "" || r.Only == l.Name {
			for kind := range strings.FieldsSeq(r.On) {
				rules[kind] = append(rules[kind], r)
			}
		}
	}
	for i := range g.kinds {
		if kind := &g.kinds[i]; kind.named {
			kind.rules, kind.comment = rules[kind.name], strings.HasSuffix(kind.name, "comment")
		}
	}
	return g, nil
}
