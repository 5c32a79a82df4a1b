package guard

import (
	"strings"

	"outrigger/internal/base/rawjson"
	"outrigger/internal/base/shell"
)

// NamedPaths returns the paths in the input of a tool that we do not know, such as
// an MCP server's, going by the names of its fields.
func NamedPaths(input []byte) (paths []string) {
	document, err := rawjson.Parse(string(input))
	if err != nil {
		return nil // the tool will make no more of it
	}
	var collect func(n rawjson.Node, isPath bool)
	collect = func(n rawjson.Node, isPath bool) {
		if isPath && n.IsString() {
			if path := strings.TrimPrefix(n.Plain(), "file://"); !strings.Contains(path, "://") {
				paths = append(paths, path)
			}
		} else if n.IsArray() {
			for item := range n.Items() {
				collect(item, isPath)
			}
		}
		for name, value := range n.Members() {
			collect(value, namesPath(name.Plain()))
		}
	}
	collect(document.Root(), false)
	return paths
}

func namesPath(field string) bool {
	field = strings.TrimSuffix(strings.ToLower(field), "s")
	return strings.HasSuffix(field, "path") && !shell.Among(field, "xpath jsonpath json_path name_path") || strings.HasSuffix(field, "file") ||
		shell.Among(field, "filename file_name dir directory folder source destination uri url")
}
