package console

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/front/admin"
	"outrigger/internal/front/manage"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/route"
)

const (
	modelsPerPage = 50
	mostSuggested = 300
)

func (c *Console) modelsPage() *page {
	return &page{
		path: "models", en: "Models", zh: "模型", icon: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
		view: func(r *http.Request) (templ.Component, error) {
			switch field(r, "tab") {
			case "groups":
				return modelsView("groups", groupsView(c.app.Router.Menu(r.Context(), true))), nil
			case "try":
				model := cmp.Or(field(r, "model"), c.app.State().Settings.DefaultModel)
				return modelsView("try", tryView(model, c.app.Router.Menu(r.Context(), false))), nil
			}
			return modelsView("", catalogView(c.listing(r))), nil
		},
		actions: map[string]action{"show": c.showModel, "default": c.setDefault, "refresh": c.refreshModels, "group": c.editGroup},
		parts:   map[string]view{"try": c.tryModel},
	}
}

// A listing is one page of the models that match.
type listing struct {
	rows                []admin.Model
	from, matching, all int
	providers           []string
	problems            []string
}

func (c *Console) listing(r *http.Request) listing {
	models, _ := c.admin.Models(r.Context(), admin.Listing{}) // only a refresh can fail
	l := listing{all: len(models.Rows), problems: models.Problems}
	for _, m := range models.Rows {
		if !slices.Contains(l.providers, m.Provider) {
			l.providers = append(l.providers, m.Provider)
		}
	}
	has := func(name string) bool { return field(r, name) != "" }
	filter := admin.Filter{
		Words: strings.Fields(field(r, "q")), Providers: strings.Fields(field(r, "provider")),
		Free: has("free"), Tools: has("tools"), Images: has("images"), Reasoning: has("reasoning"), Private: has("private"),
	}
	var rows []*admin.Model
	for i, m := range models.Rows {
		if filter.Admits(m) && (!m.Hidden || !has("shown")) {
			rows = append(rows, &models.Rows[i])
		}
	}
	slices.SortFunc(rows, modelOrder(field(r, "sort")))
	l.matching, l.from = len(rows), max(min(number(r, "from"), len(rows)-1), 0)
	for _, m := range rows[l.from:min(l.from+modelsPerPage, len(rows))] {
		l.rows = append(l.rows, *m)
	}
	return l
}

// modelOrder sorts by a column, downwards if its name has a minus before it. What
// is not known comes last either way.
func modelOrder(sort string) func(a, b *admin.Model) int {
	column, down := strings.CutPrefix(sort, "-")
	sign := map[bool]int{false: 1, true: -1}[down]
	key := func(m *admin.Model) (value float64, known bool) {
		switch column {
		case "name":
			return 0, true
		case "window":
			return float64(m.Window), m.Window > 0
		case "latency":
			return m.Latency.Seconds(), m.Latency > 0
		}
		if m.Price != nil {
			return m.Price.Input + m.Price.Output, true
		}
		return 0, m.Class != catalog.Paid
	}
	rank := func(m *admin.Model) float64 {
		if value, known := key(m); known {
			return value * float64(sign)
		}
		return math.Inf(1)
	}
	return func(a, b *admin.Model) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), sign*strings.Compare(a.Route, b.Route))
	}
}

func (c *Console) showModel(r *http.Request) (string, error) {
	verb := map[bool]string{true: "show", false: "hide"}[field(r, "value") == "true"]
	return "", c.home.SetVisibility(verb, []string{field(r, "route")})
}

func (c *Console) setDefault(r *http.Request) (string, error) {
	model := field(r, "model")
	return t(r.Context(), "Agents now start on %s.", "智能体将默认使用 %s。", model), c.home.Save(manage.Changes{}.With(model, "default_model"))
}

func (c *Console) refreshModels(r *http.Request) (string, error) {
	return t(r.Context(), "Asked every provider for its models.", "已向所有服务商获取模型列表。"), c.app.Catalog.Refresh(r.Context())
}

// suggestions are the names that a field for a model offers.
func suggestions(menu []route.Entry, groups bool) (names []string) {
	for _, e := range menu {
		if len(names) < mostSuggested && (groups || e.Kind != route.KindGroup) && (e.Model == nil || !e.Model.Hidden) {
			names = append(names, e.ID)
		}
	}
	return names
}

func (c *Console) tryModel(r *http.Request) (templ.Component, error) {
	ctx, cancel := context.WithTimeout(r.Context(), 5*time.Minute)
	defer cancel()
	if field(r, "prompt") == "" {
		return nil, errors.New(t(ctx, "Write something to ask.", "请输入要问的内容。"))
	}
	var reply llm.Reply
	began := time.Now()
	err := c.app.Gateway.Complete(ctx, &llm.Request{
		Model: field(r, "model"), Stream: true, MaxOutput: 4096, Conversation: admin.TrialConversation,
		Messages: []llm.Message{{Role: llm.User, Parts: []llm.Part{{Text: rawjson.Quote(field(r, "prompt"))}}}},
	}, reply.Add)
	return replyView(&reply, time.Since(began)), err
}

func abilities(ctx context.Context, m admin.Model) (words []string) {
	for i, ability := range []catalog.Ability{m.Tools, m.Images, m.Reasoning} {
		if ability == catalog.Yes {
			words = append(words, []string{t(ctx, "Tools", "工具"), t(ctx, "Images", "图像"), t(ctx, "Reasoning", "推理")}[i])
		}
	}
	return words
}
