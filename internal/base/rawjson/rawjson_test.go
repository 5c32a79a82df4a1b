package rawjson_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"outrigger/internal/base/rawjson"
)

func parse(t *testing.T, src string) *rawjson.Document {
	t.Helper()
	doc, err := rawjson.Parse(src)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(doc.Release)
	return doc
}

func TestStringsStayEscaped(t *testing.T) {
	root := parse(t, ` { "a" : "x\n\u00e9\ud83d" , "b":[1, {"c": true}] } `).Root()
	if got := root.Get("a").Text(); got != `x\n\u00e9\ud83d` {
		t.Errorf("Text = %s", got)
	}
	if got := root.Get("a").Plain(); got != "x\né\uFFFD" {
		t.Errorf("Plain = %q", got)
	}
	if got := root.Get("b").Value(); got != `[1, {"c": true}]` {
		t.Errorf("Value = %s", got)
	}
}

// A name that hid from Get would reach a provider as an unknown field, and could
// there override the model that routing chose.
func TestEverySpellingOfANameIsTaken(t *testing.T) {
	root := parse(t, `{"model":"a","other":1,"gone":null,"mod\u0065l":"b"}`).Root()
	if got := root.Get("model").Plain(); got != "b" {
		t.Errorf("model = %q, want the last one", got)
	}
	if diff := cmp.Diff([]rawjson.Field{{In: "x", Name: "other", Value: "1"}}, root.Rest(nil, "x")); diff != "" {
		t.Error(diff)
	}
}

func TestMismatchNamesThePath(t *testing.T) {
	doc := parse(t, `{"z":[],"messages":[{},{"content":[{"text":7}]}]}`)
	for m := range doc.Root().Get("messages").Items() {
		m.Get("content").First().Get("text").Text()
	}
	if err := doc.Mismatch(); err == nil || err.Error() != "messages[1].content[0].text must be a string" {
		t.Errorf("Mismatch = %v", err)
	}
}

func TestDepthLimit(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	parse(t, nested(rawjson.MaxDepth))
	if _, err := rawjson.Parse(nested(rawjson.MaxDepth + 1)); !errors.Is(err, rawjson.ErrTooDeep) {
		t.Errorf("err = %v", err)
	}
}

func TestQuoteRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.String().Draw(t, "a"), rapid.String().Draw(t, "b")
		if got := (rawjson.Quote(a) + rawjson.Quote(b)).Plain(); got != a+b {
			t.Fatalf("got %q", got)
		}
	})
}

func TestMapStringsLeavesTheStructure(t *testing.T) {
	got := rawjson.Value(`{"a": ["b", 1, {"c":"d\""}]}`).MapStrings(func(t rawjson.Text) rawjson.Text { return t + "!" })
	if got != `{"a!": ["b!", 1, {"c!":"d\"!"}]}` {
		t.Error(got)
	}
}

// rewrite copies n through every method that walks or writes a container.
func rewrite(w *rawjson.Writer, n rawjson.Node) {
	switch {
	case n.IsObject():
		w.Object("")
		for name, value := range n.Members() {
			rewrite(w.Field(rawjson.Field{Name: name}), value)
		}
		w.End()
	case n.IsArray():
		w.Array("")
		for item := range n.Items() {
			rewrite(w, item)
		}
		w.EndArray()
	case n.IsString():
		w.Text("", n.Text())
	case n.Exists():
		w.Value("", n.Value())
	default:
		w.Null("")
	}
}

func FuzzParseAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{`{"a":[1,"b\"",null,{"":{}}],"a":-1e3}`, ` "x" `, `[1,]`, `{} {}`, ``, `"\ud83d"`, "[\n\t:"} {
		f.Add(seed)
	}
	decode := func(src string) (v any, err error) {
		d := json.NewDecoder(strings.NewReader(src))
		d.UseNumber()
		err = d.Decode(&v)
		return v, err
	}
	f.Fuzz(func(t *testing.T, src string) {
		doc, err := rawjson.Parse(src)
		if errors.Is(err, rawjson.ErrTooDeep) {
			return
		}
		if valid := json.Valid([]byte(src)); valid != (err == nil) {
			t.Fatalf("valid = %v, but err = %v", valid, err)
		} else if !valid {
			return
		}
		defer doc.Release()
		var w rawjson.Writer
		rewrite(&w, doc.Root())
		want, _ := decode(src)
		if got, err := decode(string(w.Bytes)); err != nil || !cmp.Equal(want, got) {
			t.Fatalf("rewritten as %s (%v)", w.Bytes, err)
		}
	})
}

func TestBorrowingWritesTheSameBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		copying, borrowing := rawjson.Writer{}, rawjson.Writer{Borrow: true}
		for _, n := range rapid.SliceOf(rapid.IntRange(0, 300)).Draw(t, "lengths") {
			text := rawjson.Text(strings.Repeat("x ", n))
			copying.Text("", text).Value("", text.Value())
			borrowing.Text("", text).Value("", text.Value())
		}
		if got := strings.Join(borrowing.Pieces(), ""); got != string(copying.Bytes) || borrowing.Len() != len(got) {
			t.Fatalf("got %s", got)
		}
	})
}
