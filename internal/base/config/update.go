package config

import "net/url"

// Update says where releases come from.
type Update struct {
	Source string `toml:"source" en:"Release source: The address of a releases.json. Unset, nothing is checked." zh:"发布源：releases.json 的地址。不设置则不检查更新。"`
}

func (r *reader) checkUpdate(u *Update) {
	if at, err := url.Parse(u.Source); u.Source != "" && (err != nil || at.Scheme != "https" && (at.Scheme != "http" || !Loopback(at.Hostname()))) {
		r.fail([]string{"update", "source"}, "must be an https address")
	}
}
