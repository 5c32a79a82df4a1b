package console_test

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"testing"
)

func TestTheGraphIsFollowedFromASearch(t *testing.T) {
	b, folder := open(t), t.TempDir()
	agentWrites(t, b.home, folder, "Write it", map[string]string{
		"a.go": "package p\n\n// Save keeps <b>orders</b>.\nfunc Save() { write() }\n",
		"b.go": "package p\n\nfunc write() {}\n",
	})
	// follow asks for what the last link with that name leads to.
	follow := func(r reply, name string) reply {
		t.Helper()
		links := regexp.MustCompile(`href="/console/graph\?([^"]*name=`+name+`)"`).FindAllStringSubmatch(r.body, -1)
		if links == nil {
			t.Fatalf("nothing links to %s:\n%s", name, r.body)
		}
		query, err := url.ParseQuery(html.UnescapeString(links[len(links)-1][1]))
		must(t, err)
		b.get("graph?"+query.Encode()).want(http.StatusOK, "Code graph")
		return b.post("graph/answer", "folder", query.Get("folder"), "at", query.Get("at"), "name", query.Get("name"), "line", query.Get("line"))
	}

	b.post("graph/answer", "folder", folder).want(http.StatusOK, "Modules", "Most used", "write")
	b.post("graph/answer", "folder", folder, "module", ".").want(http.StatusOK, "func write()")
	found := b.post("graph/answer", "folder", folder, "q", "orders").want(http.StatusOK, "func Save()").lacks("write")
	save := follow(found, "Save").want(http.StatusOK, "Save keeps <b>orders</b>.", "Uses")
	follow(save, "write").want(http.StatusOK, "func write()", "Used by", "a.go:4")

	export := b.get("graph/export?" + url.Values{"folder": {folder}, "at": {"a.go"}, "name": {"Save"}, "format": {"dot"}}.Encode())
	if !regexp.MustCompile(`n0 -> n1 \[label=calls`).MatchString(export.body) {
		t.Error(export.body)
	}
	b.post("graph/answer", "folder", folder, "at", "../x.go").want(http.StatusUnprocessableEntity, "no source file")
	b.post("graph/answer", "folder", t.TempDir()).want(http.StatusUnprocessableEntity, "No agent has worked")
}
