package media

import (
	"cmp"
	"net/url"
	"strconv"

	"outrigger/internal/gateway/errand"
)

// A reel is one vendor's contract for video. Places in an answer are gjson paths.
type reel struct {
	sources int  // the most images that it starts from
	edits   bool // it also starts from a video
	create  func(*errand.Call, Request) (reference string, body any)
	id      string
	poll    func(c *errand.Call, created, id string) (reference string)

	state        string
	done, failed []string // in lower case; any other state is one of waiting
	why          []string
	link         []string // none if the video is at /content
}

func under(folder, rest string) func(*errand.Call, string, string) string {
	return func(_ *errand.Call, _, id string) string { return folder + url.QueryEscape(id) + rest }
}

func belowCreated(_ *errand.Call, created, id string) string { return created + "/" + id }

func reelFor(contract string) reel {
	type s = []string
	switch contract {
	case "kling":
		return reel{
			sources: 4, create: createKling, id: "data.task_id", poll: belowCreated,
			state: "data.task_status", done: s{"succeed"}, failed: s{"failed"}, why: s{"data.task_status_msg"}, link: s{"data.task_result.videos.0.url"},
		}
	case "ark":
		return reel{
			sources: 1, create: createByContent("contents/generations/tasks"), id: "id", poll: belowCreated,
			state: "status", done: s{"succeeded"}, failed: s{"failed", "cancelled", "expired"}, why: s{"error.message"}, link: s{"content.video_url"},
		}
	case "dashscope":
		return reel{
			sources: 1, create: createDashScope, id: "output.task_id", poll: under("/api/v1/tasks/", ""),
			state: "output.task_status", done: s{"succeeded"}, failed: s{"failed", "canceled", "unknown"}, why: s{"output.message"}, link: s{"output.video_url"},
		}
	case "minimax":
		return reel{
			sources: 1, create: createMiniMax, id: "task_id", poll: under("/v1/query/video_generation?task_id=", ""),
			state: "status", done: s{"success"}, failed: s{"fail"}, why: s{"base_resp.status_msg"}, link: s{"file.download_url"},
		}
	case "minimax-v2":
		return reel{
			sources: 1, create: createByContent("/v2/video_generation"), id: "task_id", poll: under("/v2/query/video_generation/", ""),
			state: "task.status", done: s{"succeeded"}, failed: s{"failed", "cancelled", "expired"}, why: s{"task.error.message"}, link: s{"task.content.url"},
		}
	case "vidu":
		return reel{
			sources: 1, create: createVidu, id: "task_id", poll: under("tasks/", "/creations"),
			state: "state", done: s{"success"}, failed: s{"failed"}, why: s{"err_code"}, link: s{"creations.0.url"},
		}
	case "gemini", "imagen":
		const response = "response.generateVideoResponse."
		return reel{
			sources: 1, create: createVeo, id: "name", poll: func(c *errand.Call, _, name string) string { return c.GeminiRoot() + name },
			state: "done", done: s{"true"}, why: s{"error.message", response + "raiMediaFilteredReasons.0"}, link: s{response + "generatedSamples.0.video.uri"},
		}
	case "xai":
		return reel{
			sources: 1, edits: true, create: createXAI, id: "request_id", poll: under("videos/", ""),
			state: "status", done: s{"done"}, failed: s{"failed", "expired"}, why: s{"error.message"}, link: s{"video.url"},
		}
	case "agnes":
		return reel{
			create: createAgnes, id: "video_id", poll: under("/agnesapi?video_id=", ""),
			state: "status", done: s{"succeeded", "success", "completed", "done"}, failed: s{"failed", "error", "cancelled"},
			why: s{"error.message", "error"}, link: s{"video_url", "url", "metadata.url", "remixed_from_video_id"},
		}
	}
	return reel{
		sources: 1, create: createOpenAI, id: "id", poll: belowCreated,
		state: "status", done: s{"completed"}, failed: s{"failed"}, why: s{"error.message"},
	}
}

func createKling(_ *errand.Call, r Request) (string, any) {
	body := object{"model_name": r.Model, "prompt": r.Prompt, "aspect_ratio": r.ratio()}
	if r.Seconds > 0 {
		body["duration"] = strconv.Itoa(r.Seconds)
	}
	switch len(r.Sources) {
	case 0:
		return "videos/text2video", body
	case 1:
		body["image"] = first(r, encoded)
		return "videos/image2video", body
	}
	body["image_list"] = each(r, func(f errand.File) object { return object{"image": encoded(f)} })
	return "videos/multi-image2video", body
}

// createByContent is Ark's shape, which MiniMax has taken up.
func createByContent(reference string) func(*errand.Call, Request) (string, any) {
	return func(_ *errand.Call, r Request) (string, any) {
		images := each(r, func(f errand.File) object {
			return object{"type": "image_url", "image_url": object{"url": dataURI(f)}, "role": "first_frame"}
		})
		content := append([]any{object{"type": "text", "text": r.Prompt}}, images...)
		return reference, object{"model": r.Model, "content": content, "ratio": r.ratio(), "duration": r.Seconds}
	}
}

func createDashScope(c *errand.Call, r Request) (string, any) {
	c.Header.Set("X-Dashscope-Async", "enable")
	return "/api/v1/services/aigc/video-generation/video-synthesis", object{
		"model": r.Model, "input": object{"prompt": r.Prompt, "img_url": first(r, dataURI)},
		"parameters": object{"duration": r.Seconds, "size": r.pixels(frame{1280, 720, 960}, "*")},
	}
}

func createMiniMax(_ *errand.Call, r Request) (string, any) {
	return "/v1/video_generation", object{"model": r.Model, "prompt": r.Prompt, "duration": r.Seconds, "first_frame_image": first(r, dataURI)}
}

func createVidu(_ *errand.Call, r Request) (string, any) {
	if len(r.Sources) > 0 {
		return "img2video", object{"model": r.Model, "prompt": r.Prompt, "duration": r.Seconds, "images": each(r, dataURI)}
	}
	return "text2video", object{"model": r.Model, "prompt": r.Prompt, "duration": r.Seconds, "aspect_ratio": r.ratio()}
}

func createVeo(c *errand.Call, r Request) (string, any) {
	image := first(r, func(f errand.File) object { return object{"bytesBase64Encoded": encoded(f), "mimeType": f.Type} })
	return c.Gemini("predictLongRunning"), object{
		"instances": []object{{"prompt": r.Prompt, "image": image}}, "parameters": object{"aspectRatio": r.ratio(), "durationSeconds": r.Seconds},
	}
}

func createXAI(_ *errand.Call, r Request) (string, any) {
	source := first(r, func(f errand.File) object { return object{"url": dataURI(f)} })
	switch {
	case r.Extend:
		return "videos/extensions", object{"model": r.Model, "prompt": r.Prompt, "video": source, "duration": r.Seconds}
	case r.fromVideo():
		return "videos/edits", object{"model": r.Model, "prompt": r.Prompt, "video": source}
	}
	return "videos/generations", object{"model": r.Model, "prompt": r.Prompt, "image": source, "duration": r.Seconds, "aspect_ratio": r.ratio()}
}

func createAgnes(_ *errand.Call, r Request) (string, any) {
	const rate = 24
	width, height := r.fit(frame{1152, 768, 768})
	return "videos", object{"model": r.Model, "prompt": r.Prompt, "width": width, "height": height, "num_frames": cmp.Or(r.Seconds, 5)*rate + 1, "frame_rate": rate}
}

func createOpenAI(_ *errand.Call, r Request) (string, any) {
	return "videos", errand.Form{"model": r.Model, "prompt": r.Prompt, "seconds": r.Seconds, "size": r.pixels(frame{1280, 720, 720}, "x"), "input_reference": r.Sources}
}
