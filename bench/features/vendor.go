package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"

	"outrigger/bench/rig"
)

// vendorSettings follow those of the provider p, and declare a search service at the same address.
const vendorSettings = `models.picture.makes = "image"
models.film.makes = "video"
models.voice.makes = "speech"
models.ear.makes = "transcription"
[providers.searxng]
base_url = "%s"
[search]
service = "searxng"
`

// The first bytes, by which a kind of file is told.
const png, wav, mp4 = "\x89PNG\r\n\x1a\n", "RIFF\x00\x00\x00\x00WAVEfmt ", "\x00\x00\x00\x10ftypmp42\x00\x00\x00\x00"

// noise returns a file of so many megabytes, which like real media does not compress.
func noise(head string, megabytes int) string {
	body := make([]byte, megabytes*1e6)
	rig.Must(rand.NewChaCha8([32]byte{}).Read(body))
	return head + string(body)
}

// vendor plays a model, a maker of media and a search service, whose answers grow with the scale.
func vendor(scale int, text string) http.Handler {
	var results []map[string]string
	for i := range 20 * scale {
		results = append(results, map[string]string{"url": fmt.Sprint("https://example.com/", i), "title": "Tides", "content": text[i*400:][:400]})
	}
	mux := http.NewServeMux()
	for pattern, answer := range map[string]string{
		"GET /v1/models":                `{"data":[{"id":"m","context_length":2000000},{"id":"n","context_length":2000000}]}`,
		"POST /v1/images/{verb}":        `{"data":[{"b64_json":"` + base64.StdEncoding.EncodeToString([]byte(noise(png, scale))) + `"}]}`,
		"POST /v1/videos":               `{"id":"v"}`,
		"GET /v1/videos/v":              `{"status":"completed"}`,
		"GET /v1/videos/v/content":      noise(mp4, 5*scale),
		"POST /v1/audio/speech":         noise(wav, scale),
		"POST /v1/audio/transcriptions": `{"text":"Hello."}`,
		"GET /search":                   `{"results":` + string(rig.Must(json.Marshal(results))) + `}`,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			rig.Must(io.Copy(io.Discard, r.Body))
			w.Header().Set("Content-Length", fmt.Sprint(len(answer)))
			fmt.Fprint(w, answer)
		})
	}
	mux.HandleFunc("POST /v1/chat/completions", model)
	return mux
}

var (
	reviewed = regexp.MustCompile(`FILE \\"(.*?)\\"`)
	marker   = regexp.MustCompile(`recall:\w{10}`)
)

// model approves a plan and finds nothing in a review. Otherwise it is done, or repeats the marker that it was shown.
func model(w http.ResponseWriter, r *http.Request) {
	body, said := rig.Must(io.ReadAll(r.Body)), "Done."
	switch head := body[:min(len(body), 32<<10)]; {
	case bytes.Contains(head, []byte("findings")):
		var files []string
		for _, file := range reviewed.FindAllSubmatch(body, -1) {
			files = append(files, fmt.Sprintf(`{"path":%q,"findings":[]}`, file[1]))
		}
		said = `{"verdict":"approve","files":[` + strings.Join(files, ",") + `]}`
	case bytes.Contains(head, []byte("Repeat the marker")):
		said = string(marker.Find(body))
	}
	rig.Reply(w, fmt.Sprintf(`{"content":%q}`, said))
}
