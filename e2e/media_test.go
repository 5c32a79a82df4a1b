package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

// mediaMock plays SearXNG and a vendor of media, and returns their settings.
func mediaMock(t *testing.T) string {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /search", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, encode(object{"results": []object{{"url": "https://tides.test/today", "title": "Tide table", "content": "Found for " + r.FormValue("q")}}}))
	})
	mux.HandleFunc("POST /images/generations", func(w http.ResponseWriter, _ *http.Request) {
		var picture bytes.Buffer
		_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 36)))
		fmt.Fprintf(w, `{"data":[{"b64_json":%q}]}`, base64.StdEncoding.EncodeToString(picture.Bytes()))
	})
	mux.HandleFunc("POST /audio/transcriptions", func(w http.ResponseWriter, r *http.Request) {
		file, _, err := r.FormFile("file")
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		const header = 44
		if sound, _ := io.ReadAll(file); len(sound) < 8000 || !bytes.HasPrefix(sound, []byte("RIFF")) || slices.Max(sound[header:]) == 0 {
			http.Error(w, "That is no WAV with sound in it.", http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, `{"text":"Hoist the sail"}`)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return fmt.Sprintf(`
[providers.searxng]
base_url = %[1]q
[providers.studio]
base_url = %[1]q
price = "free"
trains = false
models = { painter = { makes = "image" }, ear = { makes = "transcription" } }
`, server.URL)
}

func TestWebSearchFromClaudeCodeAndDsh(t *testing.T) {
	t.Parallel()
	claude := claudeCode()
	claude.task = append([]string{"--allowedTools", "WebSearch"}, claude.task[2:]...)
	for name, search := range map[string]func(*world, *scripted.Provider){
		"claude": func(w *world, p *scripted.Provider) {
			scriptSteps(p, toolStep(call("WebSearch", object{"query": "high water"})), scripted.Reply{Text: "Searched."})
			w.prompt(claude, "a/m", claude.task, "Look it up.")
		},
		"dsh": func(w *world, p *scripted.Provider) {
			scriptSteps(p, toolStep(call("web_search", object{"queries": []string{"high water"}})), scripted.Reply{Text: "Searched."})
			wantAnswer(w.t, w.dshTask("Look it up.", "-m", "a/m"), "Searched.")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, table := startProvider(t, "a", dialect.Chat)
			w := newWorld(t, table, mediaMock(t))
			if name == "dsh" {
				w.installDsh()
				w.env = append(w.env, "DEEPSEEK_API_KEY=") // with one, dsh would search for itself
			} else {
				w.install(claude)
			}
			search(w, p)
			wantAll(t, "the step with no service", stepsOf(t, p, 2)[1], "web search is not set up", "search.service")
			w.succeed(w.outrigger("config", "set", "search.service", "searxng"))
			search(w, p)
			wantAll(t, "the step after the search", stepsOf(t, p, 4)[3], "https://tides.test/today", "Tide table", "Found for high water")
		})
	}
}

// dictate speaks into Chromium's fake microphone, which beeps.
func (p *page) dictate() {
	p.t.Helper()
	p.do("button", "Dictate")
	p.do("see", "Stop recording")
	time.Sleep(1500 * time.Millisecond)
	p.do("button", "Stop recording")
	p.do("miss", "Stop recording")
	p.do("miss", "Transcribing")
}

func TestVoiceAndAnImageInTheConsole(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "search.service = 'searxng'", mediaMock(t))
	p := w.openBrowser(t.Context())
	p.do("open", w.consoleLink())
	p.do("link", "Conversations")
	p.do("fill", "Task", "Now:")
	p.dictate()
	p.is("Now: Hoist the sail", "value", "Task")
	p.do("link", "Media")
	p.do("fill", "Prompt", "A black flag")
	p.do("button", "Make")
	p.do("see", "a-black-flag.png")
	p.screenshot("console-media")
	p.do("audit")
	p.do("display", "360", "dark")
	p.do("link", "Video")
	p.do("see", "Seconds")
	p.do("audit")
	p.do("link", "Web search")
	p.do("fill", "Query", "<b>tides</b>")
	p.do("button", "Search")
	p.do("see", "Found for <b>tides</b>")
	p.do("audit")
}

func TestVoiceInDsh(t *testing.T) {
	t.Parallel()
	upstream, table := startProvider(t, "a", dialect.Chat)
	scriptSteps(upstream, scripted.Reply{Text: "Aye aye."})
	p := newWorld(t, table, mediaMock(t)).installDsh().openDshWeb(binary, "dsh", "--")
	p.dictate()
	p.screenshot("dsh-voice")
	p.do("button", "Send message")
	p.do("see", "Aye aye.")
	wantAll(t, "the step", stepsOf(t, upstream, 1)[0], "Hoist the sail")
}

func TestWhisperTranscribesRealSpeech(t *testing.T) {
	if os.Getenv("E2E_WHISPER") == "" {
		t.Skip("run e2e/run --whisper to include whisper.cpp")
	}
	spare, err := net.Listen("tcp", "127.0.0.1:0") // it cannot tell which port it took
	must(t, err)
	must(t, spare.Close())
	address := spare.Addr().String()
	w := newWorld(t, fmt.Sprintf("[providers.ear]\nbase_url = 'http://%s/v1'\nprice = 'free'\ntrains = false\nmodels.whisper.makes = 'transcription'", address))
	w.background(w.command(t.Context(), installed(t, "whisper/bin/whisper-server"), "--model", installed(t, "whisper-tiny.bin"), "--threads", "1",
		"--host", "127.0.0.1", "--port", strings.TrimPrefix(address, "127.0.0.1:"), "--inference-path", "/v1/audio/transcriptions"))
	must(t, exec.Command("espeak-ng", "-v", "en-us", "-s", "135", "-w", filepath.Join(w.work, "said.wav"), "Please open the window and close the door.").Run())
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if c, err := net.Dial("tcp", address); err == nil {
			must(t, c.Close())
			break
		}
	}
	o := w.outrigger("media", "transcribe", "said.wav")
	t.Log(o)
	wantAll(t, "the transcript", strings.ToLower(o.stdout), "open the window", "the door")
}
