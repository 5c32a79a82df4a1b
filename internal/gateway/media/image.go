package media

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"outrigger/internal/base/config"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/errand"
	"outrigger/internal/gateway/wire"
)

const largestImage = 64 << 20

// Images generates images, or with sources edits them, and returns them with the route that answered.
func (s Studio) Images(ctx context.Context, r Request) (made []Piece, route string, err error) {
	r.Product = config.Image
	c, err := s.run(ctx, r, r.Count, func(ctx context.Context, c *errand.Call, r Request) error {
		reference, body, results, err := imageRequest(c, r)
		if err != nil {
			return err
		}
		answer, err := c.Bytes(ctx, reference, body)
		if err == nil {
			made, err = imagesIn(c, string(answer), results)
		}
		return err
	})
	if err != nil {
		return nil, "", err
	}
	return made, c.Model.Route(), nil
}

// imagesIn returns the images at a path in an answer. That is megabytes of base64, so it is read only once.
func imagesIn(c *errand.Call, answer, path string) (made []Piece, err error) {
	doc, err := rawjson.Parse(answer)
	if err != nil {
		return nil, errand.ErrNotJSON
	}
	defer doc.Release()
	for _, text := range textsAt(doc.Root(), path) {
		if strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://") {
			made = append(made, Piece{link: text, client: c.Links(), most: largestImage})
			continue
		}
		data, err := base64.StdEncoding.DecodeString(text[strings.IndexByte(text, ',')+1:]) // it may be a data URI
		if err != nil {
			return nil, fmt.Errorf("%w: an image is not in base64", wire.ErrMalformed)
		}
		made = append(made, Piece{data: data})
	}
	if len(made) == 0 {
		return nil, errand.Lacking(gjson.Parse(answer), "image")
	}
	return made, nil
}

// textsAt follows a dotted path into every item of the arrays on its way. Of "a|b" it takes the first that has any text.
func textsAt(n rawjson.Node, path string) (texts []string) {
	step, rest, _ := strings.Cut(path, ".")
	switch {
	case n.IsArray():
		for item := range n.Items() {
			texts = append(texts, textsAt(item, path)...)
		}
	case path == "" && n.Text() != "":
		return []string{n.Plain()}
	case n.IsObject():
		for name := range strings.SplitSeq(step, "|") {
			if texts = textsAt(n.Get(name), rest); texts != nil {
				break
			}
		}
	}
	return texts
}

// imageRequest holds the contracts: where to post what, and the path of the images in the answer.
func imageRequest(c *errand.Call, r Request) (reference string, body any, results string, err error) {
	const listed = "data.b64_json|url" // some servers give an image in both forms
	edits := len(r.Sources) > 0
	if r.Count > 1 && (c.Contract == "gemini" || c.Contract == "ark") {
		return "", nil, "", c.Cannot("make several images at once")
	}
	switch c.Contract {
	case "gemini":
		parts := each(r, func(f errand.File) object {
			return object{"inlineData": object{"mimeType": f.Type, "data": encoded(f)}}
		})
		settings := object{"responseModalities": []string{"IMAGE"}}
		if r.Size != "" {
			settings["imageConfig"] = object{"aspectRatio": r.ratio()}
		}
		body = object{"contents": []object{{"parts": append(parts, object{"text": r.Prompt})}}, "generationConfig": settings}
		return c.Gemini("generateContent"), body, "candidates.content.parts.inlineData.data", nil
	case "imagen":
		if edits {
			return "", nil, "", c.Cannot("edit images")
		}
		body = object{"instances": []object{{"prompt": r.Prompt}}, "parameters": object{"sampleCount": max(r.Count, 1), "aspectRatio": r.ratio()}}
		return c.Gemini("predict"), body, "predictions.bytesBase64Encoded", nil
	case "dashscope":
		content := append(each(r, func(f errand.File) object { return object{"image": dataURI(f)} }), object{"text": r.Prompt})
		body = object{
			"model": r.Model, "input": object{"messages": []object{{"role": "user", "content": content}}},
			"parameters": object{"size": r.pixels(frame{1664, 928, 1328}, "*"), "n": max(r.Count, 1)},
		}
		return "/api/v1/services/aigc/multimodal-generation/generation", body, "output.choices.message.content.image", nil
	case "ark":
		images := first(r, dataURI)
		if len(r.Sources) > 1 {
			images = each(r, dataURI)
		}
		body = object{"model": r.Model, "prompt": r.Prompt, "image": images, "size": r.pixels(frame{2560, 1440, 2048}, "x"), "response_format": "b64_json", "watermark": false}
		return "images/generations", body, listed, nil
	case "kling", "minimax", "minimax-v2", "vidu":
		return "", nil, "", c.Cannot("make images")
	}
	fields := r.with(object{"model": r.Model, "prompt": r.Prompt, "n": r.Count, "size": r.pixels(frame{1536, 1024, 1024}, "x")})
	if c.Contract == "xai" { // which refuses a size, and a form
		fields["size"], fields["aspect_ratio"] = nil, r.ratio()
	}
	linked := func(f errand.File) object { return object{"type": "image_url", "url": dataURI(f)} }
	switch one := len(r.Sources) == 1; {
	case !edits:
		return "images/generations", fields, listed, nil
	case c.Contract == "xai" && one:
		fields["image"] = first(r, linked)
		return "images/edits", fields, listed, nil
	case c.Contract == "xai":
		fields["images"] = each(r, linked)
		return "images/edits", fields, listed, nil
	case one:
		fields["image"] = r.Sources
	default:
		fields["image[]"] = r.Sources
	}
	return "images/edits", errand.Form(fields), listed, nil
}
