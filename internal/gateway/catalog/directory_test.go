package catalog

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"outrigger/internal/base/config"
)

func summary(m *Model) string {
	s := fmt.Sprintf("%s %s %d/%d tools=%s images=%s reasoning=%s", m.ID, m.Class, m.Window, m.MaxOutput, m.Tools, m.Images, m.Reasoning)
	if m.Price != nil {
		s += fmt.Sprintf(" $%.3g/%.3g/%.3g", m.Price.Input, m.Price.Output, m.Price.CacheRead)
	}
	if m.Trains {
		s += " trains"
	}
	return s
}

// A shape is a directory as its provider writes it. Rows that the wanted list
// lacks are locked, or not for chat.
type shape struct {
	settings string
	pages    []string
	want     []string
}

func shapes() map[string]shape {
	return map[string]shape{
		"kilo without a key": {"providers.kilo.allowed = true", []string{"/gateway/models", `{"data":[
			{"id":"kilo-auto/free","isFree":true,"context_length":200000,"supported_parameters":["tools","reasoning"],"mayTrainOnYourPrompts":true},
			{"id":"a/paid","isFree":false,"pricing":{"prompt":"0.000003","completion":"0.000015"}}]}`,
		}, []string{"kilo-auto/free free 200000/0 tools=yes images= reasoning=yes trains"}},

		"openrouter": {preset("openrouter"), []string{"/api/v1/models", `{"data":[
			{"id":"a/b:free","context_length":1000,"pricing":{"prompt":"0","completion":"0"},"supported_parameters":["seed"]},
			{"id":"a/c","top_provider":{"context_length":2000,"max_completion_tokens":500},"architecture":{"input_modalities":["text","image"]},
			 "pricing":{"prompt":"0.000003","completion":"0.000015","input_cache_read":"0.0000003"}},
			{"id":"a/by-request","pricing":{"prompt":"0","completion":"0","request":"0.01"}},
			{"id":"a/varies","pricing":{"prompt":"-1","completion":"-1"}},
			{"id":"a/songs","pricing":{"prompt":"0","completion":"0"},"architecture":{"output_modalities":["text","audio"]}}]}`,
		}, []string{
			"a/b:free free 1000/0 tools=no images= reasoning=no trains",
			"a/c paid 2000/500 tools= images=yes reasoning= $3/15/0.3",
			"a/by-request paid 0/0 tools= images= reasoning=",
			"a/varies paid 0/0 tools= images= reasoning=",
		}},

		"logfare": {preset("logfare"), []string{"/v1/models", `{"data":[
			{"id":"open","endpoints":["chat/completions"],"requires_training_optin":false,"premium_unlocked":false},
			{"id":"unlocked","endpoints":["chat/completions"],"requires_training_optin":true,"premium_unlocked":true},
			{"id":"locked","endpoints":["chat/completions"],"requires_training_optin":true,"premium_unlocked":false},
			{"id":"phoenix","endpoints":["images/generations"]}]}`,
		}, []string{"open free 0/0 tools= images= reasoning= trains", "unlocked free 0/0 tools= images= reasoning= trains"}},

		"groq": {preset("groq") + "price = 'free'", []string{"/v1/models", `{"data":[
			{"id":"m","context_window":131072,"max_completion_tokens":65536,"active":true},{"id":"old","active":false},{"id":"whisper-large-v3"}]}`,
		}, []string{"m free 131072/65536 tools= images= reasoning="}},

		"gemini": {preset("gemini") + "price = 'free'", []string{"/v1beta/models", `{"models":[
			{"name":"models/gemini-9-flash","inputTokenLimit":1048576,"outputTokenLimit":65536,"thinking":true,"supportedGenerationMethods":["generateContent"]},
			{"name":"models/aqa","supportedGenerationMethods":["generateAnswer"]}]}`,
		}, []string{"gemini-9-flash free 1048576/65536 tools= images= reasoning=yes trains"}},

		"mistral": {preset("mistral") + "price = 'paid'", []string{"/v1/models", `{"data":[
			{"id":"m","max_context_length":256000,"capabilities":{"completion_chat":true,"function_calling":true,"vision":false}},
			{"id":"e","capabilities":{"completion_chat":false}}]}`,
		}, []string{"m paid 256000/0 tools=yes images=no reasoning="}},

		"anthropic": {preset("anthropic"), []string{"/v1/models", `{"data":[{"id":"claude-9","type":"model","max_input_tokens":1000000,"max_tokens":128000,
			"capabilities":{"image_input":{"supported":true},"thinking":{"supported":true}}}]}`,
		}, []string{"claude-9 paid 1000000/128000 tools= images=yes reasoning=yes"}},

		"cloudflare": {preset("cloudflare") + "account = 'abc'", []string{"/accounts/abc/ai/models/search", `{"success":true,"result":[
			{"id":"uuid","name":"@cf/a/b","task":{"name":"Text Generation"},"properties":[{"property_id":"context_window","value":"32000"},
			 {"property_id":"function_calling","value":"true"},
			 {"property_id":"price","value":[{"unit":"per M input tokens","price":0.5},{"unit":"per M output tokens","price":4}]}]},
			{"id":"uuid2","name":"@cf/a/c","task":{"name":"Translation"},"properties":[]}]}`,
		}, []string{"@cf/a/b paid 32000/0 tools=yes images= reasoning= $0.5/4/0"}},

		"hugging face": {preset("huggingface"), []string{"/v1/models", `{"data":[{"id":"a/b","providers":[
			{"status":"live","context_length":8000,"pricing":{"input":1,"output":2},"supports_tools":true},
			{"status":"live","context_length":4000,"pricing":{"input":3,"output":1},"supports_tools":false},
			{"status":"staging","context_length":10}]},{"id":"a/c","providers":[{"status":"staging"}]}]}`,
		}, []string{"a/b paid 4000/0 tools=yes images= reasoning= $3/2/0"}},

		"zen": {"providers.opencode.key_env = 'K'", []string{"/zen/v1/models", list("big-pickle", "new-free", "gemini-9", "x-contributor", "new")},
			[]string{"new paid 0/0 tools= images= reasoning="}},

		"llama.cpp under a custom name": {"providers.box = {base_url = 'http://127.0.0.1:1/v1', price = 'free'}", []string{
			"/v1/models", `{"models":[{"name":"m.gguf"}],"data":[{"id":"m.gguf","owned_by":"llamacpp","meta":{"n_ctx_train":131072}}]}`,
			":1/props", `{"default_generation_settings":{"n_ctx":8192},"modalities":{"vision":false}}`,
		}, []string{"m.gguf free 8192/0 tools= images=no reasoning="}},

		"ollama": {"providers.ollama.allowed = true", []string{
			"/v1/models", list("loaded", "tuned", "plain", "vectors", "far"),
			"/api/ps", `{"models":[{"model":"loaded","context_length":32768}]}`,
			`"loaded"}`, `{"capabilities":["completion","tools","thinking"]}`,
			`"tuned"}`, `{"parameters":"stop \"x\"\nnum_ctx   99999","model_info":{"general.architecture":"q","q.context_length":16384}}`,
			`"plain"}`, `{"model_info":{"general.architecture":"q","q.context_length":131072}}`,
			`"vectors"}`, `{"capabilities":["embedding"]}`,
			`"far"}`, `{"remote_host":"https://ollama.test","model_info":{"general.architecture":"q","q.context_length":131072}}`,
		}, []string{
			"loaded local 32768/0 tools=yes images=no reasoning=yes",
			"tuned local 16384/0 tools= images= reasoning=",
			"plain local 4096/0 tools= images= reasoning=",
			"far paid 131072/0 tools= images= reasoning=",
		}},

		"lm studio": {"providers.lmstudio.allowed = true", []string{
			":1234/v1/models", list("loaded", "idle", "vectors"),
			"/api/v1/models", `{"models":[{"key":"vectors","type":"embedding"},{"key":"idle","max_context_length":131072},
				{"key":"loaded","max_context_length":131072,"loaded_instances":[{"config":{"context_length":8192}}],"capabilities":{"trained_for_tool_use":true}}]}`,
		}, []string{"loaded local 8192/0 tools=yes images= reasoning=", "idle local 131072/0 tools= images= reasoning="}},

		"a careless server": {"providers.mine.base_url = 'http://127.0.0.1:1'", []string{"/models", `[
			"bare", {"id":"odd","context_length":"32000","pricing":[1],"capabilities":"all","max_completion_tokens":-1},
			{"id":"bare"}, null, 7, {"id":7}, {"id":"two\nlines"}, {"id":"\u001b[2J"}]`,
		}, []string{"bare paid 0/0 tools= images= reasoning=", "odd paid 32000/0 tools= images= reasoning="}},
	}
}

func TestEachProvidersDirectoryIsRead(t *testing.T) {
	for name, c := range shapes() {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.settings, c.pages...)
			if err := r.Refresh(t.Context()); err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, m := range r.Snapshot(t.Context()).Models {
				got = append(got, summary(m))
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOllamasWindowIsLearntWhenTheModelIsLoaded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "providers.ollama.allowed = true", "/v1/models", list("m"), `"m"}`, "{}")
		for _, c := range []struct {
			loaded string
			want   int
		}{{"", 4096}, {`{"model":"m","context_length":32768}`, 32768}, {"", 32768}, {`{"model":"m","context_length":8192}`, 8192}} {
			r.serve("/api/ps", `{"models":[`+c.loaded+"]}")
			if after(loopbackLife); r.model("ollama/m").Window != c.want {
				t.Errorf("%+v: got %s", c, summary(r.model("ollama/m")))
			}
		}
		if n := r.requests(`"m"}`); n != 1 {
			t.Errorf("the model's file was read %d times", n)
		}
	})
}

func FuzzDirectory(f *testing.F) {
	for _, c := range shapes() {
		f.Add(c.pages[1])
	}
	f.Add(modelsDevPage)
	f.Fuzz(func(t *testing.T, page string) {
		_, _ = parseModelsDev(strings.NewReader(page))
		rows, _, _ := parseDirectory([]byte(page))
		for _, r := range rows {
			if !config.ValidModelID(r.ID) || r.Window < 0 || r.MaxOutput < 0 || r.Price != nil && !(r.Price.Input >= 0 && r.Price.Output >= 0) {
				t.Errorf("got %+v", r)
			}
		}
	})
}
