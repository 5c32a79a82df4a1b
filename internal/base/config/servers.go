package config

// A Server is one of the user's MCP servers.
type Server struct{}

func (r *reader) checkServers(map[string]Server) {}
