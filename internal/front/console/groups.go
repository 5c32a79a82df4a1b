package console

import (
	"errors"
	"net/http"
	"slices"

	"outrigger/internal/base/config"
	"outrigger/internal/front/manage"
)

// editGroup takes one step on a group as the file now has it, so that steps from
// several tabs add up.
func (c *Console) editGroup(r *http.Request) (string, error) {
	ctx, name, route, step := r.Context(), field(r, "group"), field(r, "route"), field(r, "step")
	return "", c.home.Decide(func(d *config.Document) (changes manage.Changes, err error) {
		s, err := d.Settings()
		if err != nil {
			return nil, err
		}
		group, exists := s.Groups[name]
		routes, at := slices.Clone(group.Routes), slices.Index(group.Routes, route)
		switch {
		case step == "create" && exists:
			return nil, errors.New(t(ctx, "There is a group named %s already.", "已有名为 %s 的分组。", name))
		case step != "create" && !exists:
			return nil, errors.New(t(ctx, "The group %s was removed elsewhere.", "分组 %s 已在别处被删除。", name))
		case step == "delete":
			return changes.With(nil, "groups", name), nil
		case step == "add" && at >= 0:
			return nil, errors.New(t(ctx, "%s is in the group already.", "%s 已在分组中。", route))
		case step == "add" || step == "create":
			routes = append(routes, route)
		case at < 0:
			return nil, errors.New(t(ctx, "%s was taken out of the group elsewhere.", "%s 已在别处被移出分组。", route))
		case step == "remove":
			routes = slices.Delete(routes, at, at+1)
		case step == "up" && at > 0:
			routes[at-1], routes[at] = route, routes[at-1]
		case step == "down" && at < len(routes)-1:
			routes[at+1], routes[at] = route, routes[at+1]
		}
		return changes.With(routes, "groups", name, "routes"), nil
	})
}
