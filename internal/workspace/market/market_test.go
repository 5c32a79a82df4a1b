package market_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"outrigger/internal/base/config"
	"outrigger/internal/workspace/market"
	"outrigger/internal/workspace/relay"
)

func open(t *testing.T, answer func(*http.Request) string) market.Market {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, answer(r)) }))
	t.Cleanup(server.Close)
	return market.Market{Community: config.Community{Registry: server.URL, Plugins: server.URL, NPM: server.URL}, Cache: t.TempDir(), Client: server.Client()}
}

func TestOnlyWhatIsResolvedCanBeInstalled(t *testing.T) {
	const npm = `"registryType":"npm","identifier":"p","version":"1.2.0","transport":{"type":"stdio"}`
	for entry, want := range map[string]string{
		`"packages":[{` + npm + `,"runtimeArguments":[{"type":"positional","value":"-y"}],"environmentVariables":[{"name":"A"},{"name":"B","default":"1"}],
			"packageArguments":[{"type":"named","name":"--mode","value":"{m}","variables":{"m":{"default":"x"}}},{"type":"named","name":"--unused"}]}]`: `B="1" npx -y p@1.2.0 --mode x []`,
		`"packages":[{` + npm + `,"environmentVariables":[{"name":"KEY","isSecret":true}]}]`:                                                    `KEY="{KEY}" npx -y p@1.2.0 [the variable KEY]`,
		`"packages":[{` + npm + `,"packageArguments":[{"type":"positional","valueHint":"dir","isRequired":true}]}]`:                             `npx -y p@1.2.0 {dir} [the argument dir]`,
		`"packages":[{"registryType":"oci","identifier":"i:1","transport":{"type":"stdio"},"environmentVariables":[{"name":"B","value":"1"}]}]`: `B="1" docker run -i --rm -e B i:1 []`,
		`"remotes":[{"type":"streamable-http","url":"https://{tenant}.example"},{"type":"sse","url":"https://b.example"}]`:                      `https://b.example []`,
		`"remotes":[{"url":"https://a.example/${OPENAI_API_KEY:-x}"}]`:                                                                          ` [to be set up by hand`,
		`"packages":[{` + npm + `,"packageArguments":[{"type":"named","name":"${KEY}","value":"x"}]}]`:                                          ` [to be set up by hand`,
		`"packages":[{"registryType":"mcpb"}]`: ` [to be set up by hand`,
	} {
		m := open(t, func(r *http.Request) string {
			if r.URL.EscapedPath() != "/v0.1/servers/com.acme%2Fmcp/versions/latest" {
				t.Errorf("asked for %s", r.URL)
			}
			return `{"server":{"name":"com.acme/mcp",` + entry + `}}`
		})
		o, err := m.Server(t.Context(), "com.acme/mcp")
		if got := fmt.Sprint(relay.Server{Server: o.Server}.Whole(), " ", o.Needs); !strings.HasPrefix(got, want) || o.Name != "acme" {
			t.Errorf("%s is %s: %s, %v; want %s", entry, o.Name, got, err, want)
		}
	}
}

func TestPagesAreCachedAndOutliveTheRegistry(t *testing.T) {
	var asked atomic.Int32
	m := open(t, func(r *http.Request) string {
		if asked.Add(1) > 1 {
			return "<html>Down for repairs"
		}
		return fmt.Sprintf(`{"servers":[{"server":{"name":"a/%s"}},{"server":{"name":"a/gone"},"_meta":{"io.modelcontextprotocol.registry/official":{"status":"deleted"}}}],
			"metadata":{"nextCursor":"%s+"}}`, r.FormValue("search"), r.FormValue("cursor"))
	})
	for i, wantAsked := range []int32{1, 1, 2} {
		page, err := m.Servers(t.Context(), market.Query{Words: " x& y", Cursor: "c"})
		if err != nil || len(page.Items) != 1 || page.Items[0].Name != "x&-y" || page.Next != "c+" || asked.Load() != wantAsked || (page.Stale != "") != (i == 2) {
			t.Fatalf("search %d, after %d requests: %+v, %v", i, asked.Load(), page, err)
		}
		if files, _ := filepath.Glob(filepath.Join(m.Cache, "*")); i == 1 && (len(files) != 1 || os.Chtimes(files[0], time.Time{}, time.Now().Add(-2*time.Hour)) != nil) {
			t.Fatalf("the cache holds %q", files)
		}
	}
	if _, err := m.Servers(t.Context(), market.Query{}); err == nil {
		t.Error("a page of HTML passed for an empty list")
	}
}

func TestPluginsAreRankedAndPaged(t *testing.T) {
	entries := []string{`{"name":"starred","url":"javascript:x","npm":null,"stars":900,"downloads":null,"description":{"en":"A theme","zh":null}}`}
	for i := range 30 {
		entries = append(entries, fmt.Sprintf(`{"name":"p%d","npm":"p%[1]d","downloads":%d}`, i, i+1))
	}
	m := open(t, func(*http.Request) string { return `{"plugins":[` + strings.Join(entries, ",") + `]}` })
	for q, want := range map[market.Query]string{{}: "p29 24 24", {Cursor: "24"}: "p5 7 ", {Words: "THEME star"}: "starred 1 "} {
		page, err := m.Popular(t.Context(), q)
		if err != nil || fmt.Sprint(page.Items[0].Name, " ", len(page.Items), " ", page.Next, page.Items[0].URL) != want {
			t.Errorf("%+v gives %+v, %v", q, page, err)
		}
	}
}

func TestADownloadIsChecked(t *testing.T) {
	m := open(t, func(r *http.Request) string {
		return fmt.Sprintf(`{"dist-tags":{"latest":"1"},"versions":{"1":{"dist":{"tarball":"http://%s/p.tgz","integrity":"sha512-%s=="}}}}`, r.Host, strings.Repeat("A", 86))
	})
	for name, want := range map[string]string{"@a/p": "not the file that was expected", "../p": "not the name", "-p": "not the name"} {
		if _, err := m.Download(t.Context(), name, m.Cache); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
