package console

import (
	"errors"
	"net/http"

	"github.com/a-h/templ"

	"outrigger/internal/agent/advisor"
	"outrigger/internal/base/job"
	"outrigger/internal/front/manage"
)

func (c *Console) advisorView(r *http.Request, p project) (templ.Component, error) {
	const most = 50
	status, err := c.app.Local.AdvisorStatus(r.Context())
	if err != nil {
		return nil, err
	}
	notes, err := c.app.Local.AdvisorNotes(r.Context(), "", p.folder, most)
	return advisorView(p, status, notes), err
}

func (c *Console) switchAdvisor(r *http.Request) (string, error) {
	key := field(r, "key")
	if key != "steer" && key != "action_review" {
		key = "enabled"
	}
	return "", c.home.Save(manage.Changes{}.With(field(r, "value") == "true", "advisor", key))
}

func (c *Console) askAdvisor(r *http.Request) (templ.Component, error) {
	folder, err := c.namedFolder(r)
	if err != nil {
		return nil, err
	}
	j, err := c.app.Local.AskAdvisor(r.Context(), advisor.Subject{Folder: folder, Question: field(r, "question")})
	if err == nil {
		j, err = c.app.Local.FollowJob(r.Context(), j.ID, func(string) {})
	}
	if err == nil && j.State != job.Done {
		err = errors.New(j.Problem)
	}
	return opinionView(j.Result), err
}
