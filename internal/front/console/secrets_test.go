package console_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"outrigger/internal/scripted"
)

var bodiesOf = regexp.MustCompile(`requests/bodies\?request=(\d+)`)

// everything returns all that the console will show.
func (b *browser) everything(provider string) (all []reply) {
	for _, page := range everyPage {
		all = append(all, b.get(page).want(http.StatusOK))
	}
	for _, match := range bodiesOf.FindAllStringSubmatch(b.get("requests").body, -1) {
		all = append(all, b.post("requests/bodies", "request", match[1]).want(http.StatusOK))
	}
	return append(all, b.post("providers/test", "name", provider), b.post("settings/doctor"),
		b.post("models/try", "model", provider+"/m", "prompt", "hi"), b.post("models/refresh"))
}

func TestAPlantedKeyIsInNoResponseLogOrExport(t *testing.T) {
	const key, inAddress, inCommand = "planted-Zq81xKf0a7Lm", "address-77fjWq0PPa", "ghp_" + "R4nd0mR4nd0mq8Zr1Kx9Tn3Vb7Lw5Yc2Hd6F"
	const inPrompt = "xoxb-" + "2719384650-5038271946-Kq7Zr1Xw9Tn3Vb7Lw5Yc2Hd6"
	t.Setenv("PATH", "") // doctor is to find no agent of this machine's
	p, table := free(t, "a", "m", "echo-"+key)
	b := open(t, "[console]\ncapture = true", table,
		fmt.Sprintf("[providers.b]\nbase_url = '%s?key=%s'\nkey_command = 'echo %s'\nallowed = false", p.URL, inAddress, inCommand))
	seen := []reply{b.post("providers/add", "name", "a", "key", " "+key+"\r\n").want(http.StatusOK, "Saved")}
	seen = append(seen, b.post("providers/add", "name", "a", "key", key+" oops").want(http.StatusUnprocessableEntity, "not a key"))

	p.Queue(scripted.Reply{Text: "They are " + key + " and " + inPrompt + "."}) // which streams in pieces
	b.ask("a/m", "c", "Use "+key+", "+inPrompt+" and "+b.access().Agent).want(http.StatusOK)
	if got := p.Requests()[0].Header.Get("Authorization"); got != "Bearer "+key {
		t.Fatalf("the key was not planted: the provider was sent %q", got)
	}
	refusal := scripted.Reply{Status: http.StatusBadRequest, Body: `{"error":{"message":"I refuse ` + key + `"}}`}
	p.Queue(refusal, refusal, refusal)
	b.ask("a/m", "c", "again").want(http.StatusBadRequest)

	var shown strings.Builder
	for _, r := range append(seen, b.everything("a")...) {
		fmt.Fprintln(&shown, r.header, r.body)
	}
	for _, sign := range []string{"They are ", "I refuse ", "echo-", "Use ", "?key=", "echo "} {
		if !strings.Contains(shown.String(), sign) {
			t.Errorf("nothing shows %q, so what follows it went unchecked", sign)
		}
	}
	log, err := os.ReadFile(filepath.Join(b.home, "server.log"))
	must(t, err)
	for _, secret := range []string{key, inAddress, inCommand, inPrompt, b.access().Agent, b.access().Person, b.access().Console} {
		if text := shown.String() + string(log); strings.Contains(text, secret[len(secret)-10:]) {
			at := strings.Index(text, secret[len(secret)-10:])
			t.Errorf("%s is shown: %s", secret, text[max(at-200, 0):at+10])
		}
	}
	b.post("settings/set", "key", "providers.b.key_command", "value", "echo [redacted] ").want(http.StatusUnprocessableEntity, "Enter the whole value")
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `"'><x-evil/hx-get=y>`
	t.Setenv("PATH", "")
	p, table := free(t, "a", "m", "model"+markup)
	b := open(t, "[console]\ncapture = true", table, fmt.Sprintf("[groups.g]\nroutes = [%q]", "a/model"+markup))
	p.Answer = func(scripted.Request) scripted.Reply { return scripted.Reply{Text: "reply" + markup} }
	b.ask("g", "talk"+markup, "prompt"+markup).want(http.StatusOK)
	p.Queue(scripted.Reply{Status: http.StatusBadRequest, Body: "error" + markup})
	b.ask("a/m", "c", "hi").want(http.StatusBadRequest)

	var text string
	for _, r := range append(b.everything("a"), b.get("models?q="+markup), b.post("models/default", "model", "typed"+markup)) {
		if strings.HasPrefix(r.header.Get("Content-Type"), "text/html") {
			text += r.lacks("<x-evil").text()
		}
	}
	for _, source := range []string{"model", "talk", "prompt", "reply", "error", "typed"} {
		if !regexp.MustCompile(source + `\\?"'><x-evil`).MatchString(text) {
			t.Errorf("the %s is not shown as text", source)
		}
	}
}

func TestAnExportedCellIsNeverAFormula(t *testing.T) {
	_, table := free(t, "a", "m")
	b := open(t, table)
	want := map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", `"=1`: `"'=1`,
		"a;=1": "a;'=1", `a,"b-c`: `a,"b-c`,
	}
	for conversation := range want {
		b.ask("a/m", conversation, "hi").want(http.StatusOK)
	}
	export, marked := strings.CutPrefix(b.get("usage/export.csv?by=conversation").body, "\uFEFF")
	rows, err := csv.NewReader(strings.NewReader(export)).ReadAll()
	if err != nil || !marked || len(rows) != len(want)+1 {
		t.Fatalf("%v in %q", err, export)
	}
	b.ask("a/模型; ＝1", "c", "hi").want(http.StatusOK)
	b.get("usage/export.csv?by=model").want(http.StatusOK, "a/模型; '＝1,1")
	cells := map[string]string{}
	for _, row := range rows {
		cells[row[0]] = row[2]
	}
	for conversation, cell := range want {
		if cells[cell] != "1" {
			t.Errorf("%q is not exported as %q, with one answer: %q", conversation, cell, export)
		}
	}
}
