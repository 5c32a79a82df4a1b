package shell

import (
	"slices"
	"strings"
)

// find lists the search, and what it does to each file as a command of its own.
func (r *reader) find(c Command) stream {
	var actions [][]string
	own := c.Words[:1:1]
	for words := c.Words[1:]; len(words) > 0; words = words[1:] {
		switch {
		case words[0] == "-delete":
			actions = append(actions, []string{"rm", "-r", "{}"})
		case Among(words[0], "-exec -execdir -ok -okdir"):
			end := slices.IndexFunc(words, func(word string) bool { return word == ";" || word == "+" })
			if end < 0 {
				end = len(words)
			}
			actions, words = append(actions, words[1:end]), words[min(end, len(words)-1):]
		default:
			own = append(own, words[0])
		}
	}
	c.Args = arguments(c.Name, own[1:])
	r.Commands = append(r.Commands, c)
	found := foundBy(own[1:])
	for _, action := range actions {
		r.subshell(func() { r.run(Command{Dir: c.Dir, Words: r.fill(action, "{}", found)}, stream{}, false) })
	}
	return stream{text: strings.Join(found, " ")}
}

// foundBy returns paths that stand for what find would find.
func foundBy(words []string) (found []string) {
	const most = 8 // roots, and names
	var roots, names []string
	for ; len(words) > 0 && (Among(words[0], "-H -L -P") || !isOption(words[0]) && !Among(words[0], "( !")); words = words[1:] {
		if !isOption(words[0]) && len(roots) < most {
			roots = append(roots, words[0])
		}
	}
	all := "**"
	for i, word := range words {
		switch {
		case i > 0 && Among(words[i-1], "! -not"):
		case Among(word, "-name -iname") && i+1 < len(words) && words[i+1] != "*" && len(names) < most:
			names = append(names, Unknown+"/"+words[i+1])
		case Among(word, "-path -ipath -regex -iregex -empty -size -newer -mtime -mmin -atime -ctime -user -perm -lname -xtype"):
			all = Unknown
		}
	}
	if roots == nil {
		roots = []string{"."}
	}
	if names == nil {
		names = []string{all}
	}
	for _, root := range roots {
		for _, name := range names {
			found = append(found, strings.TrimSuffix(root, "/")+"/"+name)
		}
	}
	return found
}

// fill puts values where words have a placeholder.
func (r *reader) fill(words []string, placeholder string, values []string) (filled []string) {
	for _, word := range words {
		switch {
		case word == placeholder && r.afford(len(strings.Join(values, " "))):
			filled = append(filled, values...)
		case r.afford(strings.Count(word, placeholder) * len(values[0])):
			filled = append(filled, strings.ReplaceAll(word, placeholder, values[0]))
		}
	}
	return filled
}
