package tool_test

import (
	"context"
	"strings"
	"testing"

	"outrigger/internal/base/tool"
)

func TestOnlyImagesThatModelsTakeArePassedOn(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n"
	draw := tool.Declare(tool.Tool{Name: "draw", Rare: true}, func(ctx context.Context, _ tool.Caller, _ struct{}) (string, error) {
		tool.Show(ctx, []byte("<svg/>"))
		tool.Show(ctx, []byte(png+strings.Repeat("x", 4<<20)))
		for range 9 {
			tool.Show(ctx, []byte(png))
		}
		return "Drawn.", nil
	})
	relay, _ := tool.Table{draw}.Deferring().Find(tool.CallName)
	r, err := relay.Answer(t.Context(), tool.Caller{}, []byte(`{"name":"draw"}`))
	if err != nil || len(r.Images) != 8 || r.Images[0].Type != "image/png" || !strings.HasPrefix(r.Text, "Drawn.") || strings.Count(r.Text, "is not shown") != 3 {
		t.Errorf("%d images, %q, %v", len(r.Images), r.Text, err)
	}
}
