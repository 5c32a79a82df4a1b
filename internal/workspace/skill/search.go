package skill

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
)

// Directory is the public list of skills.
const Directory = "https://skills.sh"

// A Listing is a skill in the directory. It is installed as SOURCE@NAME.
type Listing struct {
	Name     string `json:"name"`
	Source   string `json:"source"`
	Installs int    `json:"installs"`
}

// Search asks the directory at that address.
func Search(ctx context.Context, client *http.Client, directory, words string) ([]Listing, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, directory+"/api/search?limit=20&q="+url.QueryEscape(words), nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("searching for skills: %w", err)
	}
	defer response.Body.Close()
	var reply struct {
		Skills []Listing `json:"skills"`
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s: try again later", directory, response.Status)
	} else if err := json.UnmarshalRead(io.LimitReader(response.Body, 1<<20), &reply); err != nil {
		return nil, fmt.Errorf("%s did not answer with a list of skills, so search it in a browser: %w", directory, err)
	}
	return reply.Skills, nil
}
