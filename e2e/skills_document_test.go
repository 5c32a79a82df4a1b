package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

// PDFs are read here because compiling PDFium under the race detector takes minutes.
func TestPDFsSavedByLibreOffice(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	saved := func(name string) string {
		data, err := os.ReadFile(filepath.Join("..", "internal", "workspace", "document", "testdata", name))
		must(t, err)
		return string(data)
	}
	read := func(content string) outcome {
		must(t, os.WriteFile(filepath.Join(w.work, "a.pdf"), []byte(content), 0o600))
		return w.outrigger("document", "a.pdf")
	}
	wantAll(t, "the report", read(saved("report.pdf")).stdout, "--- Page 1 ---\n季度报告 Report\n", "Ship\n城市 Units Note\n上海 12 a|b\nTotal 12\n结束 & end.")
	for want, content := range map[string]string{"it is encrypted": saved("encrypted.pdf"), "it is scanned": saved("scanned.pdf"), "it is damaged": saved("report.pdf")[:300]} {
		wantAll(t, "the refusal", read(content).stderr, want)
	}
}
