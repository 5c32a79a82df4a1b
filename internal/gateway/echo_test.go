package gateway

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"outrigger/internal/base/rawjson"
)

func TestOnlyAModelThatIsStuckIsStopped(t *testing.T) {
	numbered := func(format string) (text string) {
		for i := range 2000 {
			text += fmt.Sprintf(format, i)
		}
		return text
	}
	paragraph := numbered("Step %d is done. ")[:1500] + "\n"
	for name, c := range map[string]struct {
		text   string
		within int // zero if it must pass
	}{
		"a sentence":         {"Fine. " + strings.Repeat("Let me check the file again.\n", 2000), 6 << 10},
		"Chinese":            {strings.Repeat("让我再检查一下。", 2000), 6 << 10},
		"a paragraph":        {strings.Repeat(paragraph, 40), 17 << 10},
		"one sign":           {strings.Repeat("!", 99_000), 34 << 10},
		"after code":         {"```\nx\n```\n" + strings.Repeat("I apologise for that. ", 2000), 6 << 10},
		"a table":            {numbered("| row %d | yes | yes |\n"), 0},
		"generated code":     {numbered("\tcase %d: return true\n"), 0},
		"rows of zeros":      {strings.Repeat("0x00, 0x00, 0x00, 0x00,\n", 512), 0},
		"like rows":          {strings.Repeat("| yes | no | - |\n", 512), 0},
		"zeros":              {strings.Repeat("0, ", 4096), 0},
		"like lines of code": {"```go\n" + strings.Repeat("\temit(nothing)\n", 1000) + "```", 0},
	} {
		var e echo
		stopped := 0
		for i, piece := range slices.Collect(slices.Chunk([]byte(rawjson.Quote(c.text)), 7)) {
			if e.add(rawjson.Text(piece)) != nil {
				stopped = 7 * i
				break
			}
		}
		if stopped > c.within || (stopped == 0) != (c.within == 0) {
			t.Errorf("%s was stopped after %d bytes, want within %d", name, stopped, c.within)
		}
	}
}
