package console_test

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestWhatIsMadeIsShownOnlyThroughItsLink(t *testing.T) {
	vendor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"data":[{"b64_json":"iVBORw0KGgo="}]}`) }))
	defer vendor.Close()
	b := open(t, fmt.Sprintf("[providers.v]\nbase_url = %q\nmodels.painter.makes = 'image'", vendor.URL))
	b.get("media").want(http.StatusOK, "Default: none", "v/painter (paid)")
	order := []string{"folder", b.folder, "product", "image", "prompt", "<i>A sail</i>"}
	b.post("media/make", order...).want(http.StatusUnprocessableEntity, "no image model is set up")
	b.post("media/make", append(order, "model", "v/painter", "from", "../other.png")...).want(http.StatusUnprocessableEntity, "outside the project")
	b.post("media/make", append(order, "model", "v/painter")...).want(http.StatusOK)

	var found []string
	for deadline := time.Now().Add(10 * time.Second); found == nil; time.Sleep(10 * time.Millisecond) {
		shown := b.post("media/made", order...).want(http.StatusOK, "<i>A sail</i>").lacks("<i>")
		if found = regexp.MustCompile(`src="/console/([^"]+)"`).FindStringSubmatch(shown.body); time.Now().After(deadline) {
			t.Fatal(shown.text())
		}
	}
	address := html.UnescapeString(found[1])
	b.get(address).want(http.StatusOK, "PNG")
	b.get(strings.Replace(address, "pass=", "pass=0", 1)).want(http.StatusNotFound)
}
