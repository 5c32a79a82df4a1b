package catalog

import (
	"maps"
	"slices"
	"strings"

	"outrigger/internal/base/config"
	"outrigger/internal/gateway/provider"
)

// makes returns what a row's model makes, or nothing if it may be for chat.
func (r row) makes(id string) config.Product {
	switch kind := r.text("type"); {
	case kind == "image" || kind == "video":
		return config.Product(kind)
	case kind == "transcribe":
		return config.Transcription
	case r["architecture"] != nil: // OpenRouter's shape, where media is asked for through chat
		return ""
	}
	return makesByName(id)
}

// makesByName goes by all that most directories give.
func makesByName(id string) config.Product {
	has := func(signs ...string) bool {
		return slices.ContainsFunc(words(id), func(word string) bool { return slices.Contains(signs, word) })
	}
	switch {
	case has("embed", "embedding", "vl", "llava", "chat"):
		return ""
	case has("whisper", "transcribe"):
		return config.Transcription
	case has("tts", "orpheus", "kokoro"):
		return config.Speech
	case has("video", "sora", "veo", "seedance", "kling", "hailuo"):
		return config.Video
	case has("image", "imagen", "dall", "flux", "sdxl", "seedream"):
		return config.Image
	}
	return ""
}

func words(id string) []string {
	return strings.FieldsFunc(strings.ToLower(id), func(r rune) bool { return r < 'a' || r > 'z' })
}

// presetMedia returns the media models that a provider is known to have, though it may not list them.
func presetMedia(p *provider.Provider) (known []facts) {
	for _, id := range slices.Sorted(maps.Keys(p.Preset.Models)) {
		if makes := p.Preset.Models[id].Makes; makes != "" {
			known = append(known, facts{ID: id, Makes: makes})
		}
	}
	return known
}
