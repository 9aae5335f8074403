package main

import (
	"fmt"
	"html"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

// insist fails the run on a wrong answer. Any error makes the figures worthless,
// so steps panic with one, which also stops the servers that they started.
func insist(right bool, format string, args ...any) {
	if !right {
		panic(fmt.Errorf("wrong answer: "+format, args...))
	}
}

// insistSame fails the run unless a list is as the benchmark's own account has it.
func insistSame[T comparable](what string, got, want []T) {
	for i := range min(len(got), len(want)) {
		insist(got[i] == want[i], "item %d of %s is %v, not %v", i, what, got[i], want[i])
	}
	insist(len(got) == len(want), "there are %d of %s, not %d", len(got), what, len(want))
	insist(len(want) > 0, "there are none of %s to compare", what)
}

func mapped[From, To any](items []From, convert func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

func kept[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func first[T any](items []T, most int) []T { return items[:min(most, len(items))] }

func sorted(items []string) []string { return slices.Sorted(slices.Values(items)) }

func parse[T any](body []byte) (value T) {
	must.Do(json.Unmarshal(body, &value))
	return value
}

// captures lists what the pattern's one group matches in a text.
func captures(pattern string, text []byte) []string {
	return mapped(regexp.MustCompile(pattern).FindAllSubmatch(text, -1), func(match [][]byte) string { return html.UnescapeString(string(match[1])) })
}
