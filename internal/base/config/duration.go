package config

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// A Duration is written as "90s", "5h", "7d", or a word such as "minute" or "day".
type Duration struct{ time.Duration }

// UnmarshalText accepts any letter case, and spaces anywhere.
func (d *Duration) UnmarshalText(text []byte) error {
	words := map[string]time.Duration{
		"second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": day, "week": 7 * day, "month": 30 * day,
	}
	s := strings.ToLower(strings.Join(strings.Fields(string(text)), ""))
	if length, ok := words[s]; ok {
		d.Duration = length
		return nil
	}
	if count, ok := strings.CutSuffix(s, "d"); ok {
		if n, err := strconv.ParseUint(count, 10, 16); err == nil {
			d.Duration = time.Duration(n) * day
			return nil
		}
	}
	length, err := time.ParseDuration(s)
	if err != nil || length < 0 {
		return fmt.Errorf(`%q is not a length of time: write it as "90s", "10m", "5h" or "day"`, text)
	}
	d.Duration = length
	return nil
}

// String gives the duration without trailing zero units: "5h", not "5h0m0s".
func (d Duration) String() string {
	s := d.Duration.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }
