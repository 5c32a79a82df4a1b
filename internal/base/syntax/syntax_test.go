package syntax

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var samples = []struct{ path, source, want string }{
	{"a.go", `package p

// Limit bounds it.
//
// More.
const Limit, key = 1, "secret"

type T struct {
	n int
}

// Run runs.
func (t *T) Run(a int,
	b string) error {
	return nil
}
`, `constant Limit 3-6 | const Limit | Limit bounds it.
constant key 3-6 | const Limit, key | Limit bounds it.
struct T 8-10 | type T struct |
field T.n 9-9 | n int |
method T.Run 12-16 | func (t *T) Run(a int, b string) error | Run runs.
`},
	{"a.py", `KEY = "secret"

@dataclass
class T(Base):
    """A thing.

    More."""
    def __init__(self, n: int):  # why
        self.n = n
        def inner(): pass
`, `variable KEY 1-1 | KEY |
class T 3-10 | class T(Base) | A thing.
constructor T.__init__ 8-10 | def __init__(self, n: int) |
function T.__init__.inner 10-10 | def inner() |
field T.n 9-9 | self.n |
`},
	{"a.TS", `const key = 'secret', other = 2 // not about f
/**
 * Does it.
 * @param a - one
 */
export const f = async (a: number) => {
  const local = 1
}
export interface I { run(): void; size: number }
enum E { A }
`, `variable key 1-1 | const key |
variable other 1-1 | other |
function f 2-8 | export const f = async (a: number) => | Does it.
interface I 9-9 | export interface I |
method I.run 9-9 | run(): void |
field I.size 9-9 | size: number |
enum E 10-10 | enum E |
constant E.A 10-10 | A |
`},
	{"a.rs", `impl T {
    /// Runs.
    #[inline]
    pub fn run(&self) -> u8 {
        1
    }
}
`, "method T.run 2-6 | pub fn run(&self) -> u8 | Runs.\n"},
	{"a.c", `#define KEY "secret"
static const char *key = "secret", *other = "secret";
/* Runs. */
int *run(void) {
  return 0;
}
`, `constant KEY 1-1 | #define KEY |
variable key 2-2 | static const char *key |
variable other 2-2 | other |
function run 3-6 | int *run(void) | Runs.
`},
	{"A.java", `package p;
class A {
  String key = "secret", other = "secret";
  @Override
  A() {}
}
`, `class A 2-6 | class A |
field A.key 3-3 | String key |
field A.other 3-3 | other |
constructor A.A 4-5 | A() |
`},
}

func outline(f *File) string {
	var text strings.Builder
	for i, d := range f.Decls {
		if i > 0 && d.Kind.Listed() {
			fmt.Fprintln(&text, strings.TrimSpace(fmt.Sprintf("%s %s %d-%d | %s | %s", d.Kind, f.Qualified(int32(i)), d.Start, d.End, d.Signature, d.Doc)))
		}
	}
	return text.String()
}

func TestDeclarations(t *testing.T) {
	for _, c := range samples {
		for _, source := range []string{c.source, "\uFEFF" + strings.ReplaceAll(c.source, "\n", "\r\n"), strings.ReplaceAll(c.source, "\n", "\r")} {
			f, err := Parse(c.path, []byte(source))
			if !HasGrammars && c.path != "a.go" {
				if err == nil || !strings.Contains(err.Error(), "without cgo") {
					t.Errorf("%s: %v", c.path, err)
				}
				continue
			}
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(c.want, outline(f)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", c.path, diff)
			}
			if strings.Contains(fmt.Sprint(*f), "secret") {
				t.Errorf("%s: a value is kept in %v", c.path, *f)
			}
		}
	}
}

// A misspelt kind or field would only fail to match, and so lose edges in silence.
func TestTablesNameOnlyWhatTheirGrammarsHave(t *testing.T) {
	if !HasGrammars {
		t.Skip("this build has no grammars")
	}
	known, of := map[string]bool{}, map[string]*Table{}
	for i := 1; i < len(languages); i++ {
		l := &languages[i]
		g, err := l.grammar()
		if err != nil {
			t.Fatal(err)
		}
		for _, kind := range g.kinds {
			known[l.table+" kind "+kind.name] = true
		}
		for _, field := range g.fields {
			known[l.table+" field "+field] = true
		}
		of[l.table] = l.Table()
	}
	for name, table := range of {
		need := func(what string) {
			if !known[name+what] {
				t.Errorf("%s has no%s", name, what)
			}
		}
		selectors := []selector{table.Doc, table.Public, table.Private, table.Getter}
		for _, r := range table.Rules {
			for kind := range strings.FieldsSeq(r.On) {
				need(" kind " + kind)
			}
			selectors = append(selectors, r.If, r.Name, r.Of, r.Type, r.Value, r.Args, r.Params, r.Bases, r.Body, r.From, r.Items)
		}
		for _, s := range slices.Concat(slices.Concat(selectors...)...) {
			switch s.sign {
			case 'f':
				need(" field " + s.word)
			case ':', '=':
				need(" kind " + s.word)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for i := range languages {
		for _, c := range samples {
			f.Add(uint8(i), c.source)
		}
	}
	f.Fuzz(func(t *testing.T, language uint8, source string) {
		file, err := Parse("a"+strings.Fields(languages[int(language)%len(languages)].extensions)[0], []byte(source))
		if err != nil {
			return
		}
		for i, d := range file.Decls[1:] {
			if int(d.Parent) > i || d.Kind.Listed() && (d.Start < 1 || d.Start > d.Line || d.Line > d.End) {
				t.Errorf("declaration %d is %+v", i+1, d)
			}
		}
		for i, e := range file.Exprs {
			if declaration := e.Op == Name || e.Op == Declared || e.Op == Super; i > 0 && !declaration && int(e.X) >= i {
				t.Errorf("expression %d is %+v", i, e)
			}
		}
	})
}
