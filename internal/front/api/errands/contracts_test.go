package errands_test

import (
	"cmp"
	"strings"
	"testing"

	"outrigger/internal/base/config"
)

const (
	bearer   = "Bearer " + key
	google   = "X-Goog-Api-Key:[" + key
	imageURI = "data:image/png;base64," + png64
	anError  = `{"error":{"code":"sensitive","message":"Not allowed"}}`
)

func TestImageContracts(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ contract, base, path, auth, sent, answer, inside, editPath, edit string }{
		{
			contract: "openai", base: "/v1", path: "/v1/images/generations", auth: bearer, sent: `{"model":"m","prompt":"A red sail","size":"1536x1024"}`,
			answer: `{"created":1,"data":[{"b64_json":"` + png64 + `"}]}`, inside: anError, editPath: "/v1/images/edits", edit: `name="image[]"; filename="source.png"`,
		},
		{
			contract: "agnes", base: "/v1", path: "/v1/images/generations", auth: bearer, sent: `"prompt":"A red sail"`,
			answer: `{"data":[{"b64_json":null,"url":"URL/file.png"}]}`, inside: anError,
		},
		{
			contract: "xai", base: "/v1", path: "/v1/images/generations", auth: bearer, sent: `{"aspect_ratio":"16:9","model":"m","prompt":"A red sail"}`,
			answer: `{"data":[{"url":"URL/file.png"}]}`, inside: anError, editPath: "/v1/images/edits", edit: `"images":[{"type":"image_url","url":"` + imageURI,
		},
		{
			contract: "ark", base: "/api/v3", path: "/api/v3/images/generations", auth: bearer, sent: `"response_format":"b64_json","size":"2560x1440"`,
			answer: `{"data":[{"b64_json":"` + png64 + `"}]}`, inside: `{"data":[` + anError + `]}`, edit: `"image":["` + imageURI + `","` + imageURI + `"]`,
		},
		{
			contract: "gemini", base: "/v1beta/openai", path: "/v1beta/models/m:generateContent", auth: google,
			sent:   `{"contents":[{"parts":[{"text":"A red sail"}]}],"generationConfig":{"imageConfig":{"aspectRatio":"16:9"},"responseModalities":["IMAGE"]}}`,
			answer: `{"candidates":[{"content":{"parts":[{"text":"Here"},{"inlineData":{"mimeType":"image/png","data":"` + png64 + `"}}]}}]}`,
			inside: `{"promptFeedback":{"blockReason":"Not allowed"}}`, edit: `{"inlineData":{"data":"` + png64 + `","mimeType":"image/png"}}`,
		},
		{
			contract: "imagen", base: "/v1beta", path: "/v1beta/models/m:predict", auth: google,
			sent:   `{"instances":[{"prompt":"A red sail"}],"parameters":{"aspectRatio":"16:9","sampleCount":1}}`,
			answer: `{"predictions":[{"bytesBase64Encoded":"` + png64 + `"}]}`, inside: `{"predictions":[{"raiFilteredReason":"Not allowed"}]}`,
		},
		{
			contract: "dashscope", base: "/compatible-mode/v1", path: "/api/v1/services/aigc/multimodal-generation/generation", auth: bearer,
			sent:   `{"input":{"messages":[{"content":[{"text":"A red sail"}],"role":"user"}]},"model":"m","parameters":{"n":1,"size":"1664*928"}}`,
			answer: `{"output":{"choices":[{"message":{"content":[{"image":"URL/file.png"}]}}]}}`,
			inside: `{"code":"DataInspectionFailed","message":"Not allowed"}`, edit: `{"image":"` + imageURI + `"}`,
		},
	} {
		t.Run(c.contract, func(t *testing.T) {
			t.Parallel()
			r, post, req := start(t, c.base, "contract = '"+c.contract+"'"), "POST "+c.path, asking(config.Image)
			req.Size = "16:9"
			r.on(post, c.answer)
			r.wantFile(r.make(req), png)
			r.wantSent(post, c.auth, c.sent)
			if c.edit != "" {
				edit := "POST " + cmp.Or(c.editPath, c.path)
				r.on(edit, c.answer)
				r.wantFile(r.make(req, "a.png", "a.png"), png)
				r.wantSent(edit, c.edit)
			}
			for answer, words := range map[string]string{"400 " + anError: "Not allowed", c.inside: "Not allowed", `{"state":"new"}`: "holds no image"} {
				r.on(post, answer)
				r.wantFailure(req, words)
			}
			r.on(post, strings.NewReplacer(png64, "URL/expired", "file.png", "expired").Replace(c.answer))
			r.wantFailure(req, "403")
		})
	}
}

type videoContract struct {
	contract, base, create, auth, sent, created, poll string
	unknown, done, failed, inside                     string
}

func videoContracts() []videoContract {
	const minimax = `{"base_resp":{"status_code":1026,"status_msg":"Not allowed"}}`
	return []videoContract{
		{
			"kling", "/v1", "/v1/videos/text2video", bearer, `{"aspect_ratio":"16:9","duration":"5","model_name":"m","prompt":"A red sail"}`,
			`{"code":0,"data":{"task_id":"t1"}}`, "/v1/videos/text2video/t1", `{"code":0,"data":{"task_status":"novel"}}`,
			`{"code":0,"data":{"task_status":"succeed","task_result":{"videos":[{"url":"URL/file.mp4"}]}}}`,
			`{"code":0,"data":{"task_status":"failed","task_status_msg":"Not allowed"}}`, `{"code":1301,"message":"Not allowed"}`,
		},
		{
			"ark", "/api/v3", "/api/v3/contents/generations/tasks", bearer, `{"content":[{"text":"A red sail","type":"text"}],"duration":5,"model":"m","ratio":"16:9"}`,
			`{"id":"t1"}`, "/api/v3/contents/generations/tasks/t1", `{"status":"novel"}`, `{"status":"succeeded","content":{"video_url":"URL/file.mp4"}}`,
			`{"status":"failed","error":{"message":"Not allowed"}}`, anError,
		},
		{
			"dashscope", "/api/v1", "/api/v1/services/aigc/video-generation/video-synthesis", "X-Dashscope-Async:[enable]",
			`{"input":{"prompt":"A red sail"},"model":"m","parameters":{"duration":5,"size":"1280*720"}}`,
			`{"output":{"task_id":"t1"}}`, "/api/v1/tasks/t1", `{"output":{"task_status":"NOVEL"}}`, `{"output":{"task_status":"SUCCEEDED","video_url":"URL/file.mp4"}}`,
			`{"output":{"task_status":"FAILED","message":"Not allowed"}}`, `{"code":"InvalidParameter","message":"Not allowed"}`,
		},
		{
			"minimax", "/v1", "/v1/video_generation", bearer, `{"duration":5,"model":"m","prompt":"A red sail"}`,
			`{"task_id":"t1","base_resp":{"status_code":0}}`, "/v1/query/video_generation?task_id=t1", `{"status":"Novel"}`, `{"status":"Success","file_id":205258526306433}`,
			`{"status":"Fail",` + minimax[1:], minimax,
		},
		{
			"minimax-v2", "/v1", "/v2/video_generation", bearer, `"content":[{"text":"A red sail","type":"text"}]`,
			`{"task_id":"t1"}`, "/v2/query/video_generation/t1", `{"task":{"status":"novel"}}`, `{"task":{"status":"succeeded","content":{"url":"URL/file.mp4"}}}`,
			`{"task":{"status":"failed","error":{"message":"Not allowed"}}}`, minimax,
		},
		{
			"vidu", "/ent/v2", "/ent/v2/text2video", "Token " + key, `{"aspect_ratio":"16:9","duration":5,"model":"m","prompt":"A red sail"}`,
			`{"task_id":"t1"}`, "/ent/v2/tasks/t1/creations", `{"state":"novel"}`, `{"state":"success","creations":[{"url":"URL/file.mp4"}]}`,
			`{"state":"failed","err_code":"Not allowed"}`, `{"code":400,"message":"Not allowed"}`,
		},
		{
			"gemini", "/v1beta/openai", "/v1beta/models/m:predictLongRunning", google, `{"instances":[{"prompt":"A red sail"}],"parameters":{"aspectRatio":"16:9","durationSeconds":5}}`,
			`{"name":"models/m/operations/t1"}`, "/v1beta/models/m/operations/t1", `{"done":"novel"}`,
			`{"done":true,"response":{"generateVideoResponse":{"generatedSamples":[{"video":{"uri":"URL/file.mp4"}}]}}}`,
			`{"done":true,"error":{"code":3,"message":"Not allowed"}}`, anError,
		},
		{
			"xai", "/v1", "/v1/videos/generations", bearer, `{"aspect_ratio":"16:9","duration":5,"model":"m","prompt":"A red sail"}`,
			`{"request_id":"t1"}`, "/v1/videos/t1", `{"status":"novel"}`, `{"status":"done","video":{"url":"URL/file.mp4","respect_moderation":true}}`,
			`{"status":"failed","error":{"message":"Not allowed"}}`, `{"error":"Not allowed"}`,
		},
		{
			"agnes", "/v1", "/v1/videos", bearer, `{"frame_rate":24,"height":768,"model":"m","num_frames":121,"prompt":"A red sail","width":1152}`,
			`{"video_id":"t1"}`, "/agnesapi?video_id=t1", `{"status":"novel"}`, `{"status":"completed","video_url":"URL/file.mp4"}`,
			`{"status":"error","error":"Not allowed"}`, anError,
		},
		{
			"openai", "/v1", "/v1/videos", bearer, "name=\"size\"\r\n\r\n1280x720",
			`{"id":"t1"}`, "/v1/videos/t1", `{"status":"novel","progress":40}`, `{"status":"completed"}`, `{"status":"failed","error":{"message":"Not allowed"}}`, anError,
		},
	}
}

func TestVideoContracts(t *testing.T) {
	t.Parallel()
	for _, c := range videoContracts() {
		t.Run(c.contract, func(t *testing.T) {
			t.Parallel()
			r, post, poll, req := start(t, c.base, "contract = '"+c.contract+"'"), "POST "+c.create, "GET "+c.poll, asking(config.Video)
			req.Size, req.Seconds = "16:9", 5
			r.on("GET /v1/files/retrieve?file_id=205258526306433", `{"file":{"download_url":"URL/file.mp4"}}`)
			r.on("GET /v1/videos/t1/content", mp4)
			r.on(post, c.created)
			r.on(poll, "202 ", "503 busy", c.unknown, c.done)
			j, progress := r.await(r.begin(req))
			if r.wantFile(j, mp4); !strings.Contains(progress, "novel") {
				t.Errorf("the progress lacks the unknown state:\n%s", progress)
			}
			r.wantSent(post, c.auth, c.sent)

			for _, answer := range []string{c.failed, c.inside, "404 " + anError} {
				r.on(poll, answer)
				r.wantFailure(req, "Not allowed")
			}
			r.on(poll, c.done)
			for answer, words := range map[string]string{"403 expired": "403", "<Error>Expired</Error>": "expired"} {
				r.on("GET /file.mp4", answer)
				r.on("GET /v1/videos/t1/content", answer)
				r.wantFailure(req, words)
			}
			for answer, words := range map[string]string{"400 " + anError: "Not allowed", c.inside: "Not allowed", "502 down": "not sent again", "{}": "not sent again"} {
				r.on(post, answer)
				r.wantFailure(req, words)
			}
		})
	}
}

func TestVideosFromFiles(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ contract, from, path, sent string }{
		{"kling", "a.png", "/videos/image2video", `"image":"` + png64},
		{"kling", "a.png a.png", "/videos/multi-image2video", `"image_list":[{"image":"` + png64 + `"},{`},
		{"ark", "a.png", "/contents/generations/tasks", `{"image_url":{"url":"` + imageURI + `"},"role":"first_frame","type":"image_url"}`},
		{"dashscope", "a.png", "/api/v1/services", `"img_url":"` + imageURI},
		{"minimax", "a.png", "/v1/video_generation", `"first_frame_image":"` + imageURI},
		{"vidu", "a.png", "/img2video", `"images":["` + imageURI},
		{"gemini", "a.png", "/models/m:predictLongRunning", `"image":{"bytesBase64Encoded":"` + png64},
		{"openai", "a.png", "/videos", `name="input_reference"`},
		{"xai", "a.png", "/videos/generations", `"image":{"url":"` + imageURI},
		{"xai", "a.mp4", "/videos/edits", `"video":{"url":"data:video/mp4;base64,`},
		{"xai", "a.mp4", "/videos/extensions", `"video":{"url":"data:video/mp4;base64,`},
	} {
		t.Run(c.contract+c.path, func(t *testing.T) {
			t.Parallel()
			r, req := start(t, "", "contract = '"+c.contract+"'"), asking(config.Video)
			req.Extend = strings.HasSuffix(c.path, "extensions")
			r.make(req, strings.Fields(c.from)...)
			r.wantSent("POST "+c.path, c.sent)
		})
	}
}
