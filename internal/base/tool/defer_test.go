package tool_test

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"outrigger/internal/base/tool"
)

func table() (all tool.Table) {
	type input struct {
		N int `json:"n"`
	}
	for _, t := range []tool.Tool{
		{Name: "common", Description: "Files, always offered."},
		{Name: "listIssues", Description: "List the issues of a project.", Rare: true},
		{Name: "issue_close", Description: "Close one in a project, with a long explanation of what closing does to its files.", Rare: true},
		{Name: "upload", Description: "Send a project's files.", Rare: true},
	} {
		all = append(all, tool.Declare(t, func(_ context.Context, _ tool.Caller, in input) (string, error) { return fmt.Sprint(t.Name, in.N), nil }))
	}
	return all
}

func TestWithheldToolsAreFoundAndCalled(t *testing.T) {
	deferring := table().Deferring()
	if diff := cmp.Diff(deferring.Listings()[1:], table()[:1].Deferring().Listings()[1:]); diff != "" || len(deferring.Listings()) != 3 {
		t.Errorf("what is offered depends on what is withheld: %s", diff)
	}
	call := func(name, input string) string {
		found, _ := deferring.Find(name)
		said, err := found.Call(t.Context(), tool.Caller{}, []byte(input))
		return fmt.Sprint(said, err)
	}
	for query, want := range map[string]string{
		"issues":                               "listIssues issue_close",
		"files":                                "upload issue_close", // the shorter description
		"project explanation":                  "issue_close upload listIssues",
		"+issue files":                         "issue_close listIssues",
		"select:UPLOAD, outrigger_issue_close": "upload issue_close",
		"list:is":                              "issue_close",
		"list:all":                             "listIssues issue_close upload",
		"zebra":                                "listIssues issue_close upload",
	} {
		said := call(tool.SearchName, fmt.Sprintf(`{"query":%q}`, query))
		got := strings.ReplaceAll(strings.Join(regexp.MustCompile(`(?m)^outrigger_\w+`).FindAllString(said, -1), " "), tool.Prefix, "")
		if got != want || strings.Contains(said, `"properties"`) == (strings.HasPrefix(query, "list") || query == "zebra") {
			t.Errorf("%s finds %s, want %s:\n%s", query, got, want, said)
		}
	}
	for input, want := range map[string]string{
		`{"name":"outrigger_upload","arguments":{"n":7}}`: "upload7",
		`{"name":"upload","arguments":{"n":"x"}}`:         "does not fit the schema",
		`{"name":"tool_call"}`:                            "there is no tool",
	} {
		if said := call(tool.CallName, input); !strings.Contains(said, want) {
			t.Errorf("%s gives %s", input, said)
		}
	}
}
