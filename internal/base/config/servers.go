package config

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// A Server is an MCP server: a command, or an address. In its texts ${NAME} stands for a
// variable, ${secret:NAME} for a stored secret and ${PROJECT} for the top of the project.
type Server struct {
	Command   []string          `toml:"command" en:"Command: A program and its arguments, which no shell reads." zh:"命令：程序及其参数，不经过 shell。"`
	URL       string            `toml:"url" en:"Address: Of a server that is reached over HTTP." zh:"地址：通过 HTTP 连接的服务器地址。"`
	Transport string            `toml:"transport" choices:"http,sse" en:"Transport: sse is for a server from before streamable HTTP." zh:"传输方式：sse 用于不支持 streamable HTTP 的旧服务器。"`
	Env       map[string]string `toml:"env" en:"Variables: For the command. Name a secret as ${VARIABLE}, and never write it here." zh:"环境变量：提供给命令。密钥请写成 ${变量名}，不要直接写在这里。"`
	Headers   map[string]string `toml:"headers" en:"Headers: For the address, such as {Authorization = 'Bearer ${TOKEN}'}." zh:"请求头：用于该地址，例如 {Authorization = 'Bearer ${TOKEN}'}。"`
	Folder    string            `toml:"folder" en:"Working folder: An absolute path, for a command that must run there." zh:"工作目录：绝对路径，用于必须在该目录中运行的命令。"`
	InProject bool              `toml:"in_project" en:"In the project: One copy runs in each trusted project's folder." zh:"在项目中运行：在每个受信任项目的目录中各运行一份。"`
	Allow     []string          `toml:"allow" en:"Allowed tools: Patterns over those that are called without asking." zh:"允许的工具：匹配这些模式的工具无需询问即可调用。"`
	AskAlways bool              `toml:"ask_always" en:"Always ask: Before every call of any other, even one that the server calls read-only." zh:"总是询问：其余工具每次调用前都询问，即使服务器声称它是只读的。"`
	Timeout   Duration          `toml:"timeout" en:"Timeout: Of one call. Unset, it is ten minutes." zh:"超时：单次调用的时限，不设置则为十分钟。"`
	Off       bool              `toml:"off" en:"Off: It is not started, and its tools are not offered." zh:"停用：不启动，也不提供它的工具。"`
}

// Community says where servers and plugins are looked up.
type Community struct {
	Registry string `toml:"registry" en:"MCP registry: The official one, or another with its API." zh:"MCP 注册表：官方注册表，或兼容其 API 的地址。"`
	Plugins  string `toml:"plugins" en:"List of dsh plugins: A file in the form of awesome-dsh-plugin's." zh:"dsh 插件列表：与 awesome-dsh-plugin 格式相同的文件。"`
	NPM      string `toml:"npm" en:"npm registry: Where a plugin is downloaded from." zh:"npm 源：插件的下载地址。"`
}

func defaultCommunity() Community {
	return Community{Registry: "https://registry.modelcontextprotocol.io", Plugins: "https://awesome-dsh-plugin.com/plugins.json", NPM: "https://registry.npmjs.org"}
}

func (r *reader) checkCommunity(c *Community) {
	for key, address := range map[string]string{"registry": c.Registry, "plugins": c.Plugins, "npm": c.NPM} {
		r.checkURL([]string{"community", key}, address)
	}
}

// LentServer stands, in a tool's name, for the plugins of the dsh that a conversation is in.
const LentServer = "dsh"

func (r *reader) checkServers(servers map[string]Server) {
	for name, s := range servers {
		path := []string{"servers", name}
		if r.checkName(path); strings.Contains(name, "__") || strings.HasSuffix(name, "_") {
			r.fail(path, "two underscores end a server's name in those of its tools: use a dash")
		} else if slices.Contains([]string{"outrigger", LentServer}, strings.ToLower(name)) {
			r.fail(path, "this name is taken: choose another")
		}
		r.choose(under(path, "transport"), &s.Transport, "", "http", "sse")
		switch runs := len(s.Command) > 0 && s.Command[0] != ""; {
		case runs == (s.URL != ""):
			r.fail(path, `needs either a command, such as ["npx", "-y", "PACKAGE"], or a url`)
		case runs && (len(s.Headers) > 0 || s.Transport != ""):
			r.fail(path, "headers and transport are for a url: a command takes env")
		case !runs && (len(s.Env) > 0 || s.InProject):
			r.fail(path, "env and in_project are for a command: a url takes headers")
		case s.Folder != "" && (!runs || s.InProject || !filepath.IsAbs(s.Folder)):
			r.fail(under(path, "folder"), "must be an absolute path, for a command that is not in_project")
		case !runs && !strings.Contains(s.URL, "${"):
			r.checkURL(under(path, "url"), s.URL)
		}
		servers[name] = s
	}
}

// checkProjectServers lets a project bring servers, but not answer for the user.
func (r *reader) checkProjectServers(servers map[string]Server) {
	r.checkServers(servers)
	for name, s := range servers {
		if s.Allow != nil {
			r.fail([]string{"servers", name, "allow"}, "only the user can allow a tool: leave this out")
		}
	}
}

// SetServer writes those of a server's settings that are set.
func (d *Document) SetServer(name string, s Server) error {
	for declared, field := range reflect.ValueOf(s).Fields() {
		value := field.Interface()
		if field.IsZero() || field.Kind() == reflect.Map && field.Len() == 0 {
			continue
		} else if length, ok := value.(Duration); ok {
			value = length.String()
		} else if texts, ok := value.(map[string]string); ok {
			table := map[string]any{}
			for key, text := range texts {
				table[key] = text
			}
			value = table
		}
		if err := d.Set(value, "servers", name, declared.Tag.Get("toml")); err != nil {
			return err
		}
	}
	return nil
}
