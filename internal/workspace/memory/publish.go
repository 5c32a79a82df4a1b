package memory

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/base/store"
)

// What the files hold. They are for the user to read, and are never read back.
const (
	indexLines   = 200
	indexBytes   = 25 << 10
	topicRecords = 500
)

// everyTopic is no topic's name.
const everyTopic = ""

// IndexPath returns the name of MEMORY.md.
func (p *Project) IndexPath() string { return filepath.Join(p.Folder, "MEMORY.md") }

// publish writes the files of the topics that have changed, each atomically, and then their index.
func (p *Project) publish(c *change) error {
	all, err := topics(c.ctx, c)
	if err != nil {
		return err
	}
	folder, err := filepath.Abs(filepath.Join(p.Folder, "topics"))
	if err != nil {
		return err
	}
	index := "# Project memory\n\nWritten from what you approved. To change it, use `outrigger memory edit`.\n\n"
	var listed []string
	for _, t := range all[:min(len(all), indexLines)] {
		name := t.Name + ".topic.md"
		if slices.Contains(strings.Fields("con prn aux nul com lpt"), strings.TrimRight(t.Name, "123456789")) { // devices, on Windows
			name = "_" + name
		}
		file := filepath.Join(folder, name)
		line := fmt.Sprintf("- [%s](<%s>): %d\n", t.Name, file, t.Records)
		if len(index)+len(line) > indexBytes-len("\n1000000 more topics are not listed.\n") {
			break
		}
		index, listed = index+line, append(listed, name)
		if _, missing := os.Lstat(file); missing != nil || c.topics[t.Name] || c.topics[everyTopic] {
			if err := writeTopic(c, file, t); err != nil {
				return err
			}
		}
	}
	if more := len(all) - len(listed); more > 0 {
		index += fmt.Sprintf("\n%d more topics are not listed.\n", more)
	}
	present, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	for _, file := range present {
		if !slices.Contains(listed, file.Name()) {
			err = errors.Join(err, os.Remove(filepath.Join(folder, file.Name())))
		}
	}
	return errors.Join(err, store.WriteFile(p.IndexPath(), []byte(index)))
}

func writeTopic(c *change, file string, t Topic) error {
	found, err := ofTopic(c.ctx, c, t.Name, topicRecords)
	if err != nil {
		return err
	}
	text := fmt.Appendf(nil, "# %s\n\n", t.Name)
	for _, r := range found {
		text = append(text, r.line()...)
	}
	if more := t.Records - len(found); more > 0 {
		text = fmt.Appendf(text, "\n%d older or expired ones are not listed.\n", more)
	}
	return store.WriteFile(file, text)
}
