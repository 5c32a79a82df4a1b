package document

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/text/unicode/norm"
)

const pdfMemoryPages = 1 << 30 / (64 << 10)

// readPDF reads only the pages that it returns. PDFium runs as WebAssembly, where it has no
// files and bounded memory. Nothing can interrupt it, so this is for the helper alone.
func (r Reader) readPDF(ctx context.Context, data []byte, first int) (Excerpt, error) {
	sandbox := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(pdfMemoryPages).WithDebugInfoEnabled(false)
	if r.Cache != "" {
		if cache, err := wazero.NewCompilationCacheWithDir(r.Cache); err == nil { // without one it is only slower
			defer cache.Close(ctx) //nolint:errcheck // it only frees memory
			sandbox = sandbox.WithCompilationCache(cache)
		}
	}
	pool, err := webassembly.Init(webassembly.Config{
		Context: experimental.WithCompilationWorkers(ctx, 4), MaxTotal: 1, RuntimeConfig: sandbox, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
	})
	if err != nil {
		return Excerpt{}, refusef("the PDF library did not load, so delete %s and try again: %w", r.Cache, err)
	}
	defer pool.Close() //nolint:errcheck // likewise
	library, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return Excerpt{}, refusef("the PDF library did not start: %w", err)
	}
	opened, err := library.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return Excerpt{}, errEncrypted
	} else if err != nil {
		return Excerpt{}, err
	}
	count, err := library.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return Excerpt{}, err
	}
	var scanned, written bool
	e, err := r.excerpt("pdf", count.PageCount, first, func(n int) (string, error) {
		page := requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: n - 1}}
		found, err := library.GetPageText(&requests.GetPageText{Page: page})
		var text string
		switch {
		case err != nil && count.PageCount == 1:
			return "", fmt.Errorf("page %d: %w", n, err)
		case err != nil:
			text = "[This page is damaged.]"
		case strings.TrimSpace(found.Text) != "":
			text, written = plainPDF(found.Text), true
		case hasPicture(library, page):
			text, scanned = "[This page is a picture with no text, such as a scan.]", true
		default:
			text = "[This page has no text.]"
		}
		return fmt.Sprintf("--- Page %d ---\n%s\n\n", n, text), nil
	})
	if err == nil && scanned && !written && first == 1 && e.Last == e.Pages {
		err = refusef("it is scanned: its pages are pictures with no text. Run it through OCR first, such as ocrmypdf")
	}
	return e, err
}

func hasPicture(library pdfium.Pdfium, page requests.Page) bool {
	count, err := library.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	for i := 0; err == nil && i < min(count.Count, 100); i++ {
		if object, err := library.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i}); err == nil {
			kind, err := library.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
			if err == nil && (kind.Type == enums.FPDF_PAGEOBJ_IMAGE || kind.Type == enums.FPDF_PAGEOBJ_FORM) {
				return true
			}
		}
	}
	return false
}

// plainPDF undoes what fonts do to text: ligatures, and radicals in place of the characters that they look like.
func plainPDF(text string) string {
	var b strings.Builder
	for _, r := range strings.TrimSpace(text) {
		switch {
		case r == 2 || r == 0xFFFE: // PDFium's mark for a hyphen at the end of a line
			b.WriteString("-\n")
		case r >= 0x2F00 && r <= 0x2FD5, r >= 0xFB00 && r <= 0xFB06:
			b.WriteString(norm.NFKC.String(string(r)))
		case r >= ' ' || r == '\n' || r == '\t':
			b.WriteRune(r)
		}
	}
	return b.String()
}
