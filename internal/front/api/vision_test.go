package api_test

import (
	"net/http"
	"strings"
	"testing"

	"outrigger/internal/scripted"
)

func TestARouteThatReadsOnlyTextGetsADescription(t *testing.T) {
	const (
		ask  = `{"model":"a/m","messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,iVBORw0KGgo="}}]}]}`
		sees = "models.m.images = true"
	)
	for name, c := range map[string]struct {
		setup
		reply scripted.Reply
		looks int
		want  string
	}{
		"once":            {setup{forB: sees}, scripted.Reply{Text: `A "red" sail.`}, 1, `or wrong.]\nA \"red\" sail.`},
		"switched off":    {setup{forB: sees, at: "media.vision = 'off'"}, scripted.Reply{}, 0, "left out"},
		"not by training": {setup{forB: sees + "\ntrains = true\nallowed = true"}, scripted.Reply{}, 0, "left out"},
		"not for money":   {setup{forB: "models.m = {images = true, input_price = 1, output_price = 1}"}, scripted.Reply{}, 0, "left out"},
		"not blindly":     {setup{forB: "models.m.images = false", at: "media.vision = 'b/m'"}, scripted.Reply{}, 0, "left out"},
		"not if refused":  {setup{forB: sees}, scripted.Reply{Status: http.StatusBadRequest}, 2, "left out"},
	} {
		t.Run(name, func(t *testing.T) {
			c.forA = "models.m.images = false"
			run(t, c.setup, func(r *rig) {
				r.b.Answer = func(scripted.Request) scripted.Reply { return c.reply }
				for i := range 2 {
					w := r.do(http.MethodPost, "/v1/chat/completions", ask)
					if sent := string(r.a.Requests()[i].Body); w.Code != http.StatusOK || !strings.Contains(sent, c.want) || strings.Contains(sent, "iVBOR") {
						r.Errorf("got %d, having sent %s", w.Code, sent)
					}
				}
				if looks := len(r.b.Requests()); looks != c.looks {
					r.Errorf("the vision route was asked %d times", looks)
				}
			})
		})
	}
}
