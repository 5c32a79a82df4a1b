package tree

import (
	"encoding/binary"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"
)

// trackedPaths returns the sorted paths in a work tree's index.
func trackedPaths(own, shared string) []string {
	hashSize := 20
	if setting(readText(filepath.Join(shared, "config")), "extensions", "objectformat") == "sha256" {
		hashSize = 32
	}
	paths, rest := parseIndex(readText(filepath.Join(own, "index")), hashSize)
	// A split index names the file that holds most of its entries, in its first extension.
	if strings.HasPrefix(rest, "link") && len(rest) >= 8+hashSize {
		more, _ := parseIndex(readText(filepath.Join(own, "sharedindex."+hex.EncodeToString([]byte(rest[8:8+hashSize])))), hashSize)
		paths = append(paths, more...)
		slices.Sort(paths)
	}
	return paths
}

// parseIndex reads versions 2 to 4 of gitformat-index(5). It returns the paths
// that come before any damage, and what follows the last of them.
func parseIndex(index string, hashSize int) (paths []string, rest string) {
	const header, statSize, extended = 12, 40, 0x40
	if len(index) < header || !strings.HasPrefix(index, "DIRC") {
		return nil, ""
	}
	compressed, count := index[7] == 4, int(binary.BigEndian.Uint32([]byte(index[8:header])))
	paths, rest = make([]string, 0, max(0, min(count, len(index)/statSize))), index[header:]
	path := ""
	for range count {
		start := statSize + hashSize + 2
		if len(rest) < start+3 {
			return paths, ""
		}
		if rest[start-2]&extended != 0 {
			start += 2
		}
		kept := 0
		if compressed { // so many bytes are dropped from the path before
			dropped := int(rest[start] & 0x7f)
			for start++; rest[start-1]&0x80 != 0 && start < len(rest) && dropped <= len(path); start++ {
				dropped = (dropped+1)<<7 | int(rest[start]&0x7f)
			}
			kept = len(path) - dropped
		}
		length := strings.IndexByte(rest[start:], 0)
		if length < 0 || kept < 0 {
			return paths, ""
		}
		path = path[:kept] + rest[start:start+length]
		end := start + length + 1
		if !compressed {
			end = (end + 7) &^ 7
		}
		paths, rest = append(paths, path), rest[min(end, len(rest)):]
	}
	return paths, rest
}
