package document

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/simplifiedchinese"
	"pgregory.net/rapid"
)

// saved returns a file that LibreOffice 7 wrote.
func saved(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func read(t *testing.T, name, content string, page int) (Excerpt, error) {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Reader{}.Read(t.Context(), path, page)
}

// packed returns an office file whose main part is the first, given each part's name and content.
func packed(parts ...string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	parts = append(parts, "_rels/.rels", `<r><l Id="1" Type="x/officeDocument" Target="`+parts[0]+`"/></r>`)
	for i := 0; i < len(parts); i += 2 {
		file, _ := w.CreateHeader(&zip.FileHeader{Name: parts[i]})
		_, _ = file.Write([]byte(parts[i+1]))
	}
	_ = w.Close()
	return b.String()
}

func sheet(rows string) string {
	return packed("xl/b.xml", `<b><sheet name="S" r:id="1"/></b>`, "xl/_rels/b.xml.rels", `<r><l Id="1" Target="s.xml"/></r>`, "xl/s.xml", "<s>"+rows+"</s>")
}

func TestReading(t *testing.T) {
	gbk, _ := simplifiedchinese.GBK.NewEncoder().String(`<meta charset="gbk"><h1>标题</h1><script>no</script><table><tr><th>a<tr><td>b_c</table><img alt="x" src="data:image/png;base64,AAAA">`)
	for name, c := range map[string]struct{ content, want string }{
		"report.docx": {"", "# 季度报告 Report\nThe first figures[^f2] are online (https://example.com/q).\n1. Sell\n  (a) North\n  (b) South\n2. Ship\n" +
			"| 城市 | Units | Note |\n|---|---|---|\n| 上海 | 12 | a\\|b |\n| Total |  | 12 |\n\n结束 & end.\n[^f2]: Unaudited."},
		"ledger.xlsx": {"", "Sheet 销售: page 1\nSheet Notes: page 2\n\n## 销售\n| 1 | 日期 | Time | Share | Zip | Sum |\n" +
			"| 2 | 2028-02-29 | 09:30:00 | 7% | 02134 | 0.3 |\n| 4 |  | gap | #DIV/0! | AA4: far |\n\n## Notes\n| 1 | 007 |"},
		"talk.pptx":   {"", "--- Slide 1 ---\n路线图 Roadmap\nShip in May\nNotes: 别忘了 the demo\n\n--- Slide 2 ---\n| Who | When |\n|---|---|\n| 李 | May |"},
		"old.HTM":     {gbk, "# 标题\n\n| a |\n|---|\n| b_c |\n\n![x](embedded)"},
		"struck.docx": {packed("word/d.xml", `<d><p><r><rPr><strike/></rPr><t>old</t></r><r><t> new</t></r></p></d>`), "~~old~~ new"},
		"raw.xlsx":    {sheet(`<row><c t="inlineStr"><is><t>a_x000A_b</t></is></c><c><f>A1*2</f></c><c t="b"><v>0</v></c></row>`), "## S\n| 1 | a<br>b | =A1*2 | FALSE |"},
		"n.ipynb": {"\uFEFF" + `{"nbformat": 4, "cells": [{"cell_type": "code", "source": ["a\n", "b"], "outputs": [{"data": {"text/plain": "图", "image/png": "AAAA"}}, {"ename": "E", "traceback": ["\u001b[0;31mE\u001b[0m"]}]}]}`,
			"--- Cell 1 (code) ---\na\nb\nOutput:\n图\n[image/png]\nOutput:\nE"},
	} {
		if c.content == "" {
			c.content = saved(t, name)
		}
		if e, err := read(t, name, c.content, 0); err != nil || e.Text != c.want {
			t.Errorf("%s: %v\n%s\nwant\n%s", name, err, e.Text, c.want)
		}
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	var bomb bytes.Buffer
	w := zip.NewWriter(&bomb)
	_, _ = w.CreateRaw(&zip.FileHeader{Name: "_rels/.rels", UncompressedSize64: 1 << 40})
	_ = w.Close()
	repeated := packed("xl/b.xml", `<b><sheet name="S" r:id="1"/></b>`, "xl/t.xml", "<t><si><t>"+strings.Repeat("x", 1<<16)+"</t></si></t>",
		"xl/_rels/b.xml.rels", `<r><l Id="1" Target="s.xml"/><l Id="2" Type="x/sharedStrings" Target="t.xml"/></r>`,
		"xl/s.xml", "<s><row>"+strings.Repeat(`<c t="s"><v>0</v></c>`, 1000)+"</row></s>")
	for name, c := range map[string]struct{ content, want string }{
		"empty.pdf":     {"", "it is empty"},
		"login.pdf":     {"<html>", "does not begin as a pdf"},
		"notes.txt":     {"hello", "it is not a PDF"},
		"cut.docx":      {saved(t, "report.docx")[:3000], "it is damaged"},
		"cutxml.docx":   {packed("word/d.xml", "<d><p><t>a</t></p>"), "it is damaged"},
		"deep.docx":     {packed("word/d.xml", strings.Repeat("<p>", 300)), "nests more than"},
		"bomb.docx":     {bomb.String(), "unpacks to more than"},
		"repeated.xlsx": {repeated, "more than 32 MiB of text"},
		"dangling.xlsx": {sheet(`<row><c t="s"><v>7</v></c></row>`), "it is damaged"},
		"locked.docx":   {"\xd0\xcf\x11\xe0" + strings.Join(strings.Split("EncryptedPackage", ""), "\x00"), "it is encrypted"},
		"old.doc":       {"\xd0\xcf\x11\xe0", "before 2007"},
		"cut.ipynb":     {`{"cells": [`, "it is damaged"},
		"huge.pdf":      {strings.Repeat("x", largestFile+1), "limit of 64 MiB"},
	} {
		if _, err := read(t, name, c.content, 1); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v, want %s", name, err, c.want)
		}
	}
}

func TestPagingGivesEveryRowOnce(t *testing.T) {
	var rows, all strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&rows, `<row><c t="str"><v>第%d行的内容</v></c></row>`, i)
	}
	for page := 1; page > 0; {
		e, err := read(t, "a.xlsx", sheet(rows.String()), page)
		if err != nil || len(e.Text) > excerptBytes || page > 1 && !strings.HasPrefix(e.Text, "## S (continued)\n| 1 | 第0行") {
			t.Fatalf("page %d: %v, %.80s", page, err, e.Text)
		}
		all.WriteString(e.Text)
		page = (e.Last + 1) % (e.Pages + 1)
	}
	for i := 1; i < 3000; i++ {
		if n := strings.Count(all.String(), fmt.Sprintf("| %d | 第%d行的内容 |", i+1, i)); n != 1 {
			t.Fatalf("row %d came %d times", i+1, n)
		}
	}
	if _, err := read(t, "a.xlsx", sheet(rows.String()), 99); err == nil || !strings.Contains(err.Error(), "no page 99") {
		t.Errorf("got %v", err)
	}
}

func TestPagesAreBoundedAndLoseNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var b book
		want := 0
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, 9000), 0, 8).Draw(t, "lines") {
			b.line(strings.Repeat("字", n))
			want += n
		}
		b.turn()
		for _, page := range b.pages {
			if want -= strings.Count(page, "字"); len(page) > pageBytes+1 || !utf8.ValidString(page) {
				t.Fatalf("a page of %d bytes", len(page))
			}
		}
		if want != 0 {
			t.Fatalf("%d characters are lost", want)
		}
	})
}

func TestNumberFormats(t *testing.T) {
	for _, c := range [][3]string{
		{"yyyy-mm-dd", "1", "1900-01-01"}, {"d/m/yy", "61", "1900-03-01"}, {"mmm", "46000.5", "2025-12-09 12:00:00"}, {"[h]:mm", "1.5", "36:00:00"},
		{`0.0 "days"`, "3", "3"}, {"[Red]#,##0_);(0)", "-5", "-5"}, {"[$USD] 0", "5", "5"}, {"0.00E+00", "1234", "1234"}, {"General", "13800138000", "13800138000"},
	} {
		if got := parseFormat(c[0]).show(c[1], false); got != c[2] {
			t.Errorf("%s as %s is %s, want %s", c[1], c[0], got, c[2])
		}
	}
	if got := parseFormat("y").show("0", true); got != "1904-01-01" {
		t.Errorf("a Mac's first day is %s", got)
	}
}

func FuzzParts(f *testing.F) {
	f.Add(`<tbl><tr><tc><gridSpan val="2"/><p><numId val="1"/><r><t>a</t></r></p></tc></tr></tbl><row r="2"><c r="B2" s="1"><v>1</v></c></row>`)
	f.Fuzz(func(t *testing.T, markup string) {
		for _, file := range []string{packed("word/d.xml", markup), sheet(markup)} {
			_, _ = readOffice(t.Context(), []byte(file), new(book)) // it must not panic
		}
		parseFormat(markup).show(markup, false)
	})
}
