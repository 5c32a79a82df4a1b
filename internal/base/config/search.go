package config

// Search says who searches the web.
type Search struct {
	Service string `toml:"service" en:"Service: searxng, brave or tavily; or a model that can search, as provider/model; or a group." zh:"服务：searxng、brave 或 tavily；或具备搜索能力的模型（服务商/模型）；或分组名。"`
}

func (r *reader) checkSearch(s *Search) {
	if s.Service != "" && !ValidModelID(s.Service) {
		r.fail([]string{"search", "service"}, `must name a service, such as "brave", or a model as provider/model`)
	}
}
