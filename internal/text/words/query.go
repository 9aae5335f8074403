package words

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Wanted is one word of a search, as the keys that would answer it. Any one is enough.
type Wanted struct {
	// Forms are the word, its stem, and the word joined to each neighbour.
	Forms []string
	// Start, unless it is empty, is answered by each key that it begins.
	Start string
	// Meanings answer it with a related word.
	Meanings []string
}

// Parse reads a search. Each of its words must be answered.
func Parse(typed string) []Wanted {
	said := telling(split(typed))
	wanted := make([]Wanted, len(said))
	known := mentions(said)
	for i, word := range said {
		forms := []string{word, stem(word)}
		if i > 0 {
			forms = append(forms, stem(said[i-1]+word))
		}
		if i+1 < len(said) {
			forms = append(forms, stem(word+said[i+1]))
		}
		wanted[i].Forms = set(forms)
		// A short word of a trade is whole: a car is no carpet.
		start := singular(word)
		if length := utf8.RuneCountInString(start); length > 3 || length == 3 && senses()[start] == nil {
			wanted[i].Start = start
		}
	}
	for _, m := range holding(known, shown(known)) {
		for i := m.from; i < m.to && !m.narrower; i++ {
			wanted[i].Meanings = append(wanted[i].Meanings, m.meaning)
		}
	}
	return wanted
}

// In reports whether sorted keys have the word itself.
func (w Wanted) In(keys []string) bool { return shares(keys, w.Forms) }

// Begins reports whether the word begins one of sorted keys.
func (w Wanted) Begins(keys []string) bool {
	i, _ := slices.BinarySearch(keys, w.Start)
	return w.Start != "" && i < len(keys) && strings.HasPrefix(keys[i], w.Start)
}

// Means reports whether sorted meanings have one of the word's.
func (w Wanted) Means(meanings []string) bool { return shares(meanings, w.Meanings) }

func shares(sorted, others []string) bool {
	return slices.ContainsFunc(others, func(other string) bool {
		_, found := slices.BinarySearch(sorted, other)
		return found
	})
}

// Services returns the indexes of the services on one menu that typed could mean.
// A name that says the same and no more is the only answer. Otherwise all that fit are,
// since "haircut" must not pick "Kids' haircut" over "Wash and cut".
func Services(typed string, names []string) []int {
	menu := strings.Join(names, "\n")
	related := func(typed, name string) bool {
		own, _ := Meanings([]string{name}, menu)
		return answers(typed, name, own)
	}
	return firstToFit(typed, names, sameLetters, mutual(literal), mutual(related), related)
}

// Names is Services for the names of businesses or people, which no related word stands for.
func Names(typed string, names []string) []int {
	return firstToFit(typed, names, sameLetters, mutual(literal), whole, literal)
}

type fit func(typed, name string) bool

func firstToFit(typed string, names []string, fits ...fit) (found []int) {
	if len(split(typed)) == 0 {
		return nil
	}
	for _, fits := range fits {
		for i, name := range names {
			if fits(typed, name) {
				found = append(found, i)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

func sameLetters(typed, name string) bool {
	return strings.Join(split(typed), "") == strings.Join(split(name), "")
}

func mutual(fits fit) fit {
	return func(typed, name string) bool { return len(split(name)) > 0 && fits(typed, name) && fits(name, typed) }
}

func whole(typed, name string) bool {
	keys := NameKeys(name)
	return !slices.ContainsFunc(Parse(typed), func(w Wanted) bool { return !w.In(keys) })
}

func literal(typed, name string) bool { return answers(typed, name, nil) }

func answers(typed, name string, meanings []string) bool {
	keys := NameKeys(name)
	return !slices.ContainsFunc(Parse(typed), func(w Wanted) bool { return !w.In(keys) && !w.Begins(keys) && !w.Means(meanings) })
}
