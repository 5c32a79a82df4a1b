package errands_test

import (
	"bytes"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/base/job"
	"outrigger/internal/base/tool"
	"outrigger/internal/front/api"
	"outrigger/internal/gateway/media"
)

const (
	generate = "POST /images/generations"
	oneImage = `{"data":[{"b64_json":"` + png64 + `"}]}`
)

func (r *rig) filming() *rig {
	r.on("POST /videos", `{"id":"t1"}`)
	r.on("GET /videos/t1", `{"status":"completed"}`)
	r.on("GET /videos/t1/content", mp4)
	return r
}

func TestAVideoIsTakenUpAfterARestart(t *testing.T) {
	t.Parallel()
	r := start(t, "", "").filming()
	r.on("GET /videos/t1", `{"status":"queued"}`)
	j := r.begin(asking(config.Video))
	for len(r.requests("GET /videos/t1")) == 0 {
		time.Sleep(time.Millisecond)
	}
	r.check(r.Close())
	r.check(os.WriteFile(filepath.Join(string(media.ShelfOf(r.folder)), ".."+j.ID+".123"), nil, 0o600)) // as a crash leaves it
	r.on("GET /videos/t1", `{"status":"completed"}`)
	r.open(r.Home)
	j, _ = r.await(j)
	if r.wantFile(j, mp4); len(r.requests("POST")) != 1 || len(r.shelf()) != 1 {
		t.Errorf("posted %d times, and saved %q", len(r.requests("POST")), r.shelf())
	}
}

func TestFailoverOnlyAfterARefusal(t *testing.T) {
	t.Parallel()
	r, req := start(t, "", "price = 'free'\n[groups.both]\nroutes = ['v/m', 'v/other']").filming(), asking(config.Video)
	req.Model = "both"
	r.on("POST /videos", func(http.ResponseWriter) { panic(http.ErrAbortHandler) })
	r.wantFailure(req, "not sent again")
	r.Router.Forget("v")
	r.on("POST /videos", "429 {}", `{"id":"t1"}`)
	r.wantFile(r.make(req), mp4)
	r.wantSent("POST /videos", "other")
}

func TestALinkReachesNoOtherPrivateAddress(t *testing.T) {
	t.Parallel()
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	r := start(t, "", "")
	r.on("GET /hop", func(w http.ResponseWriter) {
		w.Header().Set("Location", other.URL)
		w.WriteHeader(http.StatusFound)
	})
	for _, link := range []string{other.URL, strings.Replace(other.URL, "127.0.0.1", "localhost", 1), "URL/hop"} {
		r.on(generate, `{"data":[{"url":"`+link+`"}]}`)
		r.wantFailure(asking(config.Image), "private address")
	}
	r.on(generate, r.answers["GET /hop"]...)
	r.make(asking(config.Image))
	if reached.Load() {
		t.Error("the other server was reached")
	}
}

func TestALargeVideoIsStreamedAndABrokenOneLeavesNothing(t *testing.T) {
	const size = 500 << 20
	r := start(t, "", "").filming()
	send := func(claimed, sent int) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) {
			w.Header().Set("Content-Length", fmt.Sprint(claimed))
			for block := make([]byte, 1<<20); sent > 0; sent -= len(block) {
				_, _ = w.Write(block)
			}
		}
	}
	r.on("GET /videos/t1/content", send(size, 1<<20))
	r.wantFailure(asking(config.Video), "unexpected EOF")
	r.on("GET /videos/t1/content", send(3<<30, 0))
	r.wantFailure(asking(config.Video), "too large")

	r.on("GET /videos/t1/content", send(size, size))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	info, err := os.Stat(r.make(asking(config.Video)).Result)
	r.check(err)
	runtime.ReadMemStats(&after)
	allocated := (after.TotalAlloc - before.TotalAlloc) >> 20
	if t.Logf("allocated %d MiB", allocated); info.Size() != size || allocated > 50 {
		t.Errorf("saved %d bytes", info.Size())
	}
}

func TestNoMoneyIsSpentUnasked(t *testing.T) {
	t.Parallel()
	r, req := start(t, "", "models.m = {makes = 'image', unit_price = 0.04}\nmodels.gift = {makes = 'speech', unit_price = 0}\n[budget]\ndaily = 0.1"), asking(config.Image)
	r.on(generate, oneImage)
	if _, err := r.Local.MakeMedia(t.Context(), app.MediaOrder{Request: media.Request{Product: config.Image, Prompt: "x"}, Folder: r.folder}); err == nil || !strings.Contains(err.Error(), "media.image") {
		t.Errorf("with no default: %v", err)
	}
	if snapshot := r.Catalog.Snapshot(t.Context()); len(snapshot.Models) > 0 || media.Default(snapshot, config.Speech) != "v/gift" {
		t.Errorf("the chat models are %v, and speech is by %q", snapshot.Models, media.Default(snapshot, config.Speech))
	}
	first, second := r.make(req), r.make(req)
	if r.wantFile(first, png); first.Result == second.Result {
		t.Error("the second image took the place of the first")
	}
	overBudget := r.make(req)
	req.Model = "v/unpriced"
	unpriced := r.make(req)
	r.check(r.Ledger.Flush())
	spent, err := r.Ledger.Recent(t.Context(), 9)
	r.check(err)
	if !strings.Contains(overBudget.Problem, "over budget") || !strings.Contains(unpriced.Problem, "unit_price") || len(r.requests("POST")) != 2 || len(spent) != 2 || spent[0].Usage.Cost != 0.04 {
		t.Errorf("got %q and %q, with the ledger %+v", overBudget.Problem, unpriced.Problem, spent)
	}
}

func TestConsentAndMasking(t *testing.T) {
	t.Parallel()
	req := asking(config.Image)
	req.Prompt = "A sign that says " + key
	if r := start(t, "", "trains = true"); !strings.Contains(r.make(req).Problem, "provider allow v") || len(r.requests("POST")) > 0 {
		t.Error("a provider that trains was asked without consent")
	}
	r := start(t, "", "trains = true\nallowed = true")
	r.on(generate, oneImage)
	if r.wantFile(r.make(req), png); strings.Contains(r.requests(generate)[0], "says "+key) {
		t.Error("the secret was sent")
	}
}

func TestToolsReadTheDefaultAndShowTheImage(t *testing.T) {
	t.Parallel()
	r := start(t, "", "[media]\nimage = 'v/m'\nspeech = 'v/tts'\ntranscription = 'v/whisper'")
	r.on(generate, oneImage)
	r.on("POST /audio/speech", wav)
	r.on("POST /audio/transcriptions", `{"text":" Land ho.\n"}`)
	call := func(name, input string) (tool.Result, error) {
		found, err := r.Local.Tools().Find(name)
		r.check(err)
		return found.Answer(t.Context(), tool.Caller{Folder: r.folder}, []byte(input))
	}
	if got, err := call("media", `{"action":"image","prompt":"A sail"}`); err != nil || len(got.Images) != 1 || !strings.HasSuffix(got.Text, "-a-sail.png") {
		t.Errorf("got %+v, %v", got, err)
	}
	spoken, err := call("speech", `{"action":"speak","input":"Land ho"}`)
	r.check(err)
	r.wantFile(job.Job{State: job.Done, Result: spoken.Text}, wav)
	r.wantSent("POST /audio/speech", `{"input":"Land ho","model":"tts","voice":"alloy"}`)
	if got, err := call("speech", `{"action":"transcribe","input":"a.wav"}`); err != nil || got.Text != "Land ho." {
		t.Errorf("got %+v, %v", got, err)
	}
	r.check(os.WriteFile(filepath.Join(r.folder, ".env"), []byte(wav), 0o600))
	r.check(os.WriteFile(filepath.Join(r.folder, "notes"), []byte("words"), 0o600))
	for path, words := range map[string]string{".env": "credential", "notes": "no image, video or audio", "gone": "no file"} {
		if _, err := call("speech", `{"action":"transcribe","input":"`+path+`"}`); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: %v", path, err)
		}
	}
	for answer, words := range map[string]string{"400 " + anError: "Not allowed", anError: "Not allowed"} {
		r.on("POST /audio/speech", answer)
		r.on("POST /audio/transcriptions", answer)
		r.wantFailure(asking(config.Speech), words)
		if _, err := call("speech", `{"action":"transcribe","input":"a.wav"}`); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: %v", answer, err)
		}
	}
}

func TestAShelfCannotLeadOutOfTheProject(t *testing.T) {
	project := t.TempDir()
	if err := os.Symlink(t.TempDir(), filepath.Join(project, ".outrigger")); err != nil {
		t.Skip(err)
	}
	if _, err := media.ShelfOf(project).Open(); err == nil {
		t.Error("it was opened")
	}
}

func TestEndpoints(t *testing.T) {
	t.Parallel()
	r := start(t, "", "[media]\nimage = 'v/m'\nspeech = 'v/tts'\ntranscription = 'v/whisper'")
	post := func(path, kind, body string, status int, want string) http.Header {
		t.Helper()
		w, req := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/v1"+path, strings.NewReader(body))
		req.Header.Set("Content-Type", kind)
		api.New(api.Options{Gateway: r.Gateway}).ServeHTTP(w, req)
		if w.Code != status || !strings.Contains(w.Body.String(), want) {
			t.Errorf("%s answered %d %s", path, w.Code, w.Body)
		}
		return w.Header()
	}
	form := func(files ...string) (kind, body string) {
		var out bytes.Buffer
		w := multipart.NewWriter(&out)
		for i := 0; i < len(files); i += 2 {
			part, _ := w.CreateFormFile(files[i], "private-name")
			fmt.Fprint(part, files[i+1])
		}
		_, _ = w.WriteField("prompt", "Bluer"), w.Close()
		return w.FormDataContentType(), out.String()
	}
	r.on(generate, `{"data":[{"url":"URL/file.png"}]}`, "500 {}")
	post("/images/generations", "application/json", `{"prompt":"A sail","n":1,"quality":"low"}`, 200, png64)
	r.wantSent(generate, `{"model":"m","n":1,"prompt":"A sail","quality":"low"}`)
	if h := post("/images/generations", "application/json", `{"prompt":"A sail"}`, 502, "not sent again"); h.Get("X-Should-Retry") != "false" {
		t.Error("the client is told to retry what may be paid for")
	}
	post("/images/generations", "application/json", `{"prompt":"A sail","size":"big"}`, 400, "neither pixels")
	post("/images/generations", "application/json", `{"prompt":{"a":[1]}}`, 400, "prompt must be")
	r.on("POST /images/edits", oneImage)
	kind, body := form("image", png, "mask", png)
	post("/images/edits", kind, body, 200, png64)
	r.wantSent("POST /images/edits", `name="mask"`, `name="image"`)
	r.on("POST /audio/speech", wav)
	post("/audio/speech", "application/json", `{"input":"Ahoy","voice":"nova","response_format":"wav"}`, 200, wav)
	if kind := post("/audio/speech", "application/json", `{"input":"Ahoy"}`, 200, wav).Get("Content-Type"); kind != "audio/wave" {
		t.Errorf("a WAV came as %s", kind)
	}
	r.on("POST /audio/transcriptions", `{"text":"Ahoy"}`)
	kind, body = form("file", wav)
	post("/audio/transcriptions", kind, body, 200, `{"text":"Ahoy"}`)
	if len(r.shelf()) > 0 {
		t.Errorf("saved %q", r.shelf())
	}
}
