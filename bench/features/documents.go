package main

import (
	"archive/zip"
	"fmt"
	"io"
	"strings"

	"outrigger/bench/rig"
)

// Each of these sets the same lines, which need no escaping.

func office(main, mainType string, parts map[string]string) string {
	var file strings.Builder
	archive := zip.NewWriter(&file)
	parts["_rels/.rels"] = relationship("officeDocument", main)
	parts["[Content_Types].xml"] = `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Override PartName="/` + main +
		`" ContentType="application/vnd.openxmlformats-officedocument.` + mainType + `.main+xml"/></Types>`
	for name, text := range parts {
		rig.Must(io.WriteString(rig.Must(archive.Create(name)), text))
	}
	rig.Check(archive.Close())
	return file.String()
}

const relationships = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

func relationship(kind, target string) string {
	return `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="r1" Type="` +
		relationships + "/" + kind + `" Target="` + target + `"/></Relationships>`
}

func docx(lines []string) string {
	return office("word/document.xml", "wordprocessingml.document", map[string]string{
		"word/document.xml": `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body><w:p><w:r><w:t>` +
			strings.Join(lines, "</w:t></w:r></w:p><w:p><w:r><w:t>") + "</w:t></w:r></w:p></w:body></w:document>",
	})
}

func xlsx(lines []string) string {
	const space = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	var rows strings.Builder
	for i, line := range lines {
		fmt.Fprintf(&rows, `<row r="%d"><c r="A%[1]d" t="inlineStr"><is><t>%s</t></is></c><c r="B%[1]d"><v>%[3]d</v></c></row>`, i+1, line, len(line))
	}
	return office("xl/workbook.xml", "spreadsheetml.sheet", map[string]string{
		"xl/workbook.xml":            `<workbook ` + space + ` xmlns:r="` + relationships + `"><sheets><sheet name="Lines" sheetId="1" r:id="r1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": relationship("worksheet", "worksheets/sheet1.xml"),
		"xl/worksheets/sheet1.xml":   `<worksheet ` + space + `><sheetData>` + rows.String() + `</sheetData></worksheet>`,
	})
}

func pdf(lines []string) string {
	const linesOnAPage = 50
	objects, pages := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}, []string{}
	for ; len(lines) >= linesOnAPage; lines = lines[linesOnAPage:] {
		text := "BT /F 9 Tf 14 TL 40 780 Td (" + strings.Join(lines[:linesOnAPage], ") ' (") + ") ' ET"
		objects = append(objects, fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(text), text),
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", len(objects)+1))
		pages = append(pages, fmt.Sprint(len(objects), " 0 R"))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(pages), strings.Join(pages, " "))
	var file, table strings.Builder
	file.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&table, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%sxref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[2]d/Root 1 0 R>>\nstartxref\n%[4]d\n%%%%EOF\n", &file, len(objects)+1, &table, file.Len())
}
