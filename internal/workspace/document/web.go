package document

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"outrigger/internal/base/process"
)

const largestHTML = 16 << 20

func readHTML(ctx context.Context, data []byte, b *book) (err error) {
	if len(data) > largestHTML {
		return refusef("it is larger than the limit of %d MiB for HTML: split it", largestHTML>>20)
	} else if !utf8.Valid(data) {
		encoding, _, _ := charset.DetermineEncoding(data, "")
		if data, err = encoding.NewDecoder().Bytes(data); err != nil {
			return err
		}
	}
	page, err := html.Parse(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))))
	if err != nil {
		return err
	}
	spanned := 0
	for node := range page.Descendants() {
		for i, a := range node.Attr {
			if a.Key == "src" && strings.HasPrefix(a.Val, "data:") { // a whole picture, as text
				node.Attr[i].Val = "embedded"
			} else if a.Key == "colspan" || a.Key == "rowspan" { // each spanned cell is written out
				if spanned++; len(a.Val) > 2 || spanned > 10_000 {
					node.Attr[i].Val = "1"
				}
			}
		}
	}
	text, err := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithHeaderPromotion(true), table.WithNewlineBehavior(table.NewlineBehaviorPreserve), table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal)),
	)).ConvertNode(page, converter.WithContext(ctx))
	b.lines(string(text))
	return err
}

// joined is a notebook's text, which is saved as a string or as a list of lines.
type joined string

func (j *joined) UnmarshalJSON(data []byte) error {
	var lines []string
	if json.Unmarshal(data, &lines, jsontext.AllowInvalidUTF8(true)) != nil {
		return json.Unmarshal(data, (*string)(j), jsontext.AllowInvalidUTF8(true))
	}
	*j = joined(strings.Join(lines, ""))
	return nil
}

type output struct {
	Text      joined                    `json:"text"`
	Data      map[string]jsontext.Value `json:"data"`
	Name      string                    `json:"ename"`
	Value     string                    `json:"evalue"`
	Traceback []string                  `json:"traceback"`
}

func readNotebook(data []byte, b *book) error {
	var notebook struct {
		Format int `json:"nbformat"`
		Cells  []struct {
			Kind    string   `json:"cell_type"`
			Source  joined   `json:"source"`
			Outputs []output `json:"outputs"`
		} `json:"cells"`
	}
	text := transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop))
	if err := json.UnmarshalRead(text, &notebook, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)); err != nil {
		return err
	} else if notebook.Format < 4 && notebook.Cells == nil {
		return refusef("it is no notebook of format 4: convert it with `jupyter nbconvert --to notebook`")
	}
	for i, cell := range notebook.Cells {
		b.lines(fmt.Sprintf("--- Cell %d (%s) ---\n%s", i+1, cell.Kind, strings.TrimRight(string(cell.Source), "\n")))
		for _, o := range cell.Outputs {
			b.lines("Output:\n" + strings.TrimRight(process.Plain(o.String()), "\n"))
		}
		b.line("")
	}
	return nil
}

func (o output) String() string {
	if o.Name != "" {
		return cmp.Or(strings.Join(o.Traceback, "\n"), o.Name+": "+o.Value)
	}
	for _, kind := range []string{"text/markdown", "text/plain", "text/latex", "text/html"} {
		if o.Text == "" && o.Data[kind] != nil {
			_ = o.Text.UnmarshalJSON(o.Data[kind]) // what is not text is named below
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(o.Data)) {
		if strings.HasPrefix(kind, "image/") || o.Text == "" {
			return strings.TrimSpace(string(o.Text) + "\n[" + kind + "]")
		}
	}
	return string(o.Text)
}
