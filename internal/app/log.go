package app

import (
	"fmt"
	"os"
	"sync"
)

// logLimit is the size at which the log starts afresh. One older file is kept.
const logLimit = 4 << 20

// A logFile takes whole lines, scrubs them, and stays within a size.
type logFile struct {
	path  string
	limit int64
	scrub func(string) string

	mu   sync.Mutex
	file *os.File
	size int64
}

func openLog(path string, limit int64, scrub func(string) string) (*logFile, error) {
	l := &logFile{path: path, limit: limit, scrub: scrub}
	if info, err := os.Stat(path); err == nil {
		l.size = info.Size()
	}
	return l, l.open(os.O_APPEND)
}

func (l *logFile) open(mode int) (err error) {
	if l.file, err = os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|mode, 0o600); err != nil {
		return fmt.Errorf("opening the log: %w", err)
	}
	return nil
}

func (l *logFile) Write(line []byte) (int, error) {
	text := l.scrub(string(line))
	if most := int(l.limit / 16); len(text) > most {
		text = text[:most] + "…\n"
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size+int64(len(text)) > l.limit {
		// If the old file cannot be kept, it is emptied: the bound matters more.
		_ = l.file.Close()
		_ = os.Rename(l.path, l.path+".1")
		if err := l.open(os.O_TRUNC); err != nil {
			return 0, err
		}
		l.size = 0
	}
	n, err := l.file.WriteString(text)
	l.size += int64(n)
	return len(line), err
}

func (l *logFile) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.file.Close()
}
