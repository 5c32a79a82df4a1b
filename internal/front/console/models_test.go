package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func numbered(n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprintf("model-%04d", i))
	}
	return ids
}

func TestSearchFilterAndSort(t *testing.T) {
	_, many := free(t, "many", numbered(5000)...)
	_, few := free(t, "few", "plain")
	b := open(t, many, strings.Replace(few, "free", "paid", 1), `
models.dear = {input_price = 3, output_price = 15, window = 200000, images = true}
models.cheap = {input_price = 0.1, output_price = 0.4, window = 32000}`)
	b.eventually("models", says("1–50 of 5003"))
	b.get("models?q=+MODEL+499&provider=many").want(http.StatusOK, "model-0499", "model-4999", "1–15 of 15")
	b.get("models?from=5000").want(http.StatusOK, "cheap", "$0.10 / $0.40", "dear", "plain", "5001–5003")
	b.get("models?sort=-price").want(http.StatusOK, "dear", "cheap", "model-4999").lacks("plain")
	b.get("models?sort=window&provider=few").want(http.StatusOK, "cheap", "32K", "dear", "200K", "plain")
	b.get("models?images=on").want(http.StatusOK, "dear", "of 1 ")
	b.get("models?free=on&provider=few&from=-3").want(http.StatusOK, "No model matches")

	b.get("models?shown=on&provider=few")
	b.post("models/show", "route", "few/dear", "value", "false").want(http.StatusOK, "of 2 ").lacks("dear")
	b.post("models/show", "route", "few/dear", "value", "true").want(http.StatusOK, "dear", "of 3 ")
}

func TestGroupsAndTheDefault(t *testing.T) {
	p, table := free(t, "a", "one", "two")
	b := open(t, table)
	b.get("models?tab=groups")
	step := func(step, route string) reply {
		return b.post("models/group", "group", "g", "step", step, "route", route)
	}
	step("create", "a/one").want(http.StatusOK)
	step("create", "a/two").want(refused, "already")
	step("add", "two").want(refused, "is not a route")
	step("add", "a/two").want(http.StatusOK, "1 a/one", "2 a/two")
	step("up", "a/two").want(http.StatusOK, "1 a/two", "2 a/one")
	step("up", "a/two").want(http.StatusOK, "1 a/two", "2 a/one") // as a stale tab would
	step("down", "a/gone").want(refused, "elsewhere")
	if b.ask("g", "c", "hi"); p.Requests()[0].Model != "two" {
		t.Error("the new order is not in force")
	}

	b.post("models/default", "model", "nonsense").want(refused, "choose another default")
	b.post("models/default", "model", "g").want(http.StatusOK, "Default: g")
	step("delete", "").want(refused, "choose another default")
	b.post("models/default", "model", "a/one")
	step("delete", "").want(http.StatusOK).lacks("Add route")
}
