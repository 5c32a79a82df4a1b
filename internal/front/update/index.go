// Package update finds a newer release, puts it in place of this program, and takes it back.
package update

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/semver"

	"outrigger/internal/base/config"
	"outrigger/internal/base/download"
	"outrigger/internal/base/store"
)

// An Index is what a release source holds.
type Index struct {
	Releases []Release `json:"releases"`
}

// A Release is one version.
type Release struct {
	Version string           `json:"version"`
	Dsh     []string         `json:"dsh"`    // the versions of dsh that it supports
	Assets  map[string]Asset `json:"assets"` // by GOOS/GOARCH
}

// An Asset is one system's archive.
type Asset struct {
	URL    string `json:"url"` // which may be relative to the index
	SHA256 string `json:"sha256"`
}

// An Offer is the result of a check.
type Offer struct {
	Checked time.Time `json:"checked"`
	Version string    `json:"version,omitempty"` // empty if there is nothing to move to
	Asset   Asset     `json:"asset,omitzero"`
	// Withheld is a newer one still, which does not support the installed dsh.
	Withheld string `json:"withheld,omitempty"`
}

// An Updater looks after one installed program.
type Updater struct {
	Home, Program, Version string
	Source                 string // the address of an index
	Offline                bool
	// Dsh returns the version of dsh that is installed, or nothing if none is.
	Dsh func(context.Context) (string, error)
}

// newer compares two semantic versions.
func newer(a, b string) bool { return semver.Compare("v"+a, "v"+b) > 0 }

// client refuses any address that another could answer for, also after a redirect.
func (u Updater) client() *http.Client {
	return &http.Client{Transport: guarded(func(r *http.Request) (*http.Response, error) {
		if local := config.Loopback(r.URL.Hostname()); !local && u.Offline {
			return nil, errors.New("OUTRIGGER_OFFLINE is set")
		} else if !local && r.URL.Scheme != "https" {
			return nil, errors.New("a release comes only over https")
		}
		r = r.Clone(r.Context())
		r.Header.Set("User-Agent", "outrigger/"+u.Version)
		return http.DefaultTransport.RoundTrip(r)
	})}
}

type guarded func(*http.Request) (*http.Response, error)

func (g guarded) RoundTrip(r *http.Request) (*http.Response, error) { return g(r) }

// Check reads the source, and saves what it offers.
func (u Updater) Check(ctx context.Context) (Offer, error) {
	source, err := url.Parse(u.Source)
	if u.Source == "" || err != nil {
		return Offer{}, errors.New("no release source is set: run `outrigger config set update.source URL`, or build the newer source with Go")
	}
	scratch, err := os.MkdirTemp("", "outrigger-update")
	if err != nil {
		return Offer{}, err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // it is scratch
	path := filepath.Join(scratch, "index")
	if err := (download.File{URL: u.Source, Most: 4 << 20}).To(ctx, u.client(), path); err != nil {
		return Offer{}, err
	}
	var index Index
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &index) != nil || index.Releases == nil {
		return Offer{}, errors.Join(err, fmt.Errorf("%s is not an index of releases: update.source must name a releases.json", source.Redacted()))
	}
	dsh, err := u.Dsh(ctx)
	if err != nil {
		return Offer{}, err
	}
	offer := index.best(u.Version, strings.TrimSpace(dsh))
	if address, err := source.Parse(offer.Asset.URL); err == nil && offer.Version != "" {
		offer.Asset.URL = address.String()
	}
	offer.Checked = time.Now()
	return offer, store.WriteJSON(offerPath(u.Home), 1, offer)
}

// best offers the highest release that has this system's archive and supports that dsh. A
// pre-release goes only to those who run one.
func (index Index) best(running, dsh string) (o Offer) {
	for _, r := range index.Releases {
		asset, built := r.Assets[runtime.GOOS+"/"+runtime.GOARCH]
		switch {
		case !built || !newer(r.Version, running) || semver.Prerelease("v"+r.Version) != "" && semver.Prerelease("v"+running) == "":
		case dsh != "" && !slices.Contains(r.Dsh, dsh):
			if newer(r.Version, o.Withheld) {
				o.Withheld = r.Version
			}
		case newer(r.Version, o.Version):
			o.Version, o.Asset = r.Version, asset
		}
	}
	if newer(o.Version, o.Withheld) {
		o.Withheld = ""
	}
	return o
}

func offerPath(home string) string { return filepath.Join(home, "update", "offer.json") }

// Available returns the version that the last check offered, if it is newer than the one that runs.
func Available(home, running string) string {
	var offer Offer
	if _, err := store.ReadJSON(offerPath(home), 1, &offer); err != nil || !newer(offer.Version, running) {
		return ""
	}
	return offer.Version
}

// Watch checks shortly after it is called and then daily, until the context ends. It installs nothing.
func Watch(ctx context.Context, current func() Updater, failed func(error)) {
	for wait := time.Minute; ; wait = 24 * time.Hour {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if u := current(); u.Source != "" && !u.Offline {
			if _, err := u.Check(ctx); err != nil && ctx.Err() == nil {
				failed(err)
			}
		}
	}
}
