// Package words finds what a person means among what businesses have named:
// "kids cut" is "Kids' cut", and a haircut may be listed as "Wash and cut".
// Stems and related words are English. Other languages match as they are spelt.
package words

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pencil-scheduling/pencil/internal/text/fold"
)

const longestWord = 40

// split drops case, accents and punctuation. In scripts without spaces, each character is a word.
func split(text string) []string {
	var spaced strings.Builder
	for _, r := range fold.Name(possessives.Replace(text)) {
		switch {
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark):
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	found := strings.Fields(spaced.String())
	for i, word := range found {
		if len(word) > longestWord {
			found[i] = fmt.Sprintf("%.*s", longestWord, word)
		}
	}
	return found
}

// Any other possessive loses only its apostrophe, and then reads as a plural.
var possessives = strings.NewReplacer("s's", "s", "s’s", "s", "S'S", "S", "S’S", "S")

var fillers = strings.Fields(`a an and or at by for from in of on the to with i id im me my our
	want need would like please get book booking find looking some someone somewhere
	near nearby nearest closest local good best cheap cheapest appointment`)

// telling drops the words that say nothing of what is wanted, unless there are no others.
func telling(all []string) []string {
	kept := slices.DeleteFunc(slices.Clone(all), func(word string) bool { return slices.Contains(fillers, word) })
	if len(kept) == 0 {
		return all
	}
	return kept
}

func singular(word string) string {
	ends := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
	}
	switch {
	case len(word) <= 3 || ends("ss"):
		return word
	case len(word) > 4 && ends("sses", "xes", "ches", "shes"):
		return strings.TrimSuffix(word, "es")
	}
	return strings.TrimSuffix(word, "s")
}

// stem takes off only a plural and -ing. A full stemmer would take "fitting" for
// "fitness", and "physics" for "physical".
func stem(word string) string {
	const vowels = "aeiouy"
	word = singular(word)
	if root, ok := strings.CutSuffix(word, "ing"); ok && len(root) >= 3 && strings.ContainsAny(root, vowels) {
		last, before := root[len(root)-1:], root[len(root)-2:len(root)-1]
		switch {
		case last == before && strings.Contains("bgmnprt", last):
			word = root[:len(root)-1]
		case len(root) == 3 && strings.Contains(vowels, before) && !strings.Contains("wxy"+vowels, last):
			word = root + "e"
		default:
			word = root
		}
	}
	// A short word keeps its e, so that "care" is no car.
	if len(word) > 4 {
		word = strings.TrimSuffix(word, "e")
	}
	if root, ok := strings.CutSuffix(word, "y"); ok && len(root) >= 3 {
		return root + "i"
	}
	return word
}

// Keys returns, sorted, the words of texts and their stems.
func Keys(texts ...string) (keys []string) {
	for _, text := range texts {
		for _, word := range split(text) {
			keys = append(keys, word, stem(word))
		}
	}
	return set(keys)
}

// NameKeys is Keys for names, in which two neighbours may be typed as one word.
func NameKeys(names ...string) []string {
	keys := Keys(names...)
	for _, name := range names {
		all := split(name)
		for i := 1; i < len(all); i++ {
			keys = append(keys, stem(all[i-1]+all[i]))
		}
	}
	return set(keys)
}

func set(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
