package document

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A format is what a cell's number format says of its meaning. Its looks are left out: dates
// come as ISO 8601, and numbers with every digit that Excel keeps.
type format struct {
	date, clock, elapsed, percent bool
	digits                        int // that it is padded to, as a postal code is
}

func builtInFormat(id int) string {
	switch {
	case id == 9 || id == 10:
		return "0%"
	case id == 46:
		return "[h]:mm:ss"
	case id >= 18 && id <= 21, id == 45, id == 47, id >= 32 && id <= 35, id == 55, id == 56:
		return "h:mm:ss"
	case id == 22:
		return "y-m-d h:mm"
	case id >= 14 && id <= 17, id >= 27 && id <= 36, id >= 50 && id <= 58: // the later ones are East Asian
		return "y-m-d"
	}
	return ""
}

func parseFormat(code string) (f format) {
	var bare strings.Builder
	code = strings.ReplaceAll(strings.ToLower(code), "general", "")
	for code != "" && code[0] != ';' {
		first, inner := code[0], ""
		switch code = code[1:]; first {
		case '"':
			_, code, _ = strings.Cut(code, `"`)
		case '[':
			inner, code, _ = strings.Cut(code, "]")
			f.elapsed = f.elapsed || inner != "" && strings.Trim(inner, "hms") == ""
		case '\\', '_', '*':
			code = code[min(1, len(code)):]
		default:
			bare.WriteByte(first)
		}
	}
	code = bare.String()
	f.clock, f.percent = strings.ContainsAny(code, "hs"), strings.Contains(code, "%")
	f.date = strings.ContainsAny(code, "yd") || strings.Contains(code, "m") && !f.clock
	if strings.Trim(code, "0") == "" {
		f.digits = len(code)
	}
	return f
}

func (f format) show(value string, from1904 bool) string {
	const lastDay = 2958465 // of the year 9999
	n, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	seconds := int64(math.Round(n * 86400))
	switch {
	case err != nil:
		return value
	case f.percent:
		return decimal(n*100) + "%"
	case f.digits > 1 && n >= 0 && n == math.Trunc(n):
		return fmt.Sprintf("%0*.0f", f.digits, n)
	case !f.date && !f.clock && !f.elapsed, n < -693593, n > lastDay, n < 0 && (f.elapsed || !f.date):
		return decimal(n)
	case f.elapsed:
		return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if n >= 1 && n < 60 { // Excel counts a 29 February 1900
		epoch = epoch.AddDate(0, 0, 1)
	}
	switch t := time.Unix(epoch.Unix()+seconds, 0).UTC(); {
	case !f.date && n < 1:
		return t.Format(time.TimeOnly)
	case f.clock || seconds%86400 != 0:
		return t.Format(time.DateTime)
	default:
		return t.Format(time.DateOnly)
	}
}

// decimal gives the 15 digits that a spreadsheet holds, and none of the noise after them.
func decimal(n float64) string { return strconv.FormatFloat(n, 'g', 15, 64) }
