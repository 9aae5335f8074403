package words

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed trades.txt
var tradesFile string

// sense is one thing that a phrase can mean. trades.txt explains the marks that set its members.
type sense struct {
	// meaning and trade are keys, which no word can equal. trade is empty for such as "kids".
	meaning, trade string
	// narrower is set for a kind of the thing, and not another name for it.
	narrower bool
	// sure holds in any trade, and likely where no trade is shown. Every sense holds in its own.
	sure, likely bool
	overrules    bool
}

const longestPhrase = 3

// senses are kept under a phrase's stems, joined, so that "hair cut" is "haircuts".
var senses = sync.OnceValue(func() map[string][]sense {
	all := map[string][]sense{}
	var trade string
	var overrules bool
	for line := range strings.Lines(tradesFile) {
		if strings.TrimSpace(line) == "" || line[0] == '#' {
			continue
		}
		first, _, _ := strings.Cut(strings.ReplaceAll(line, ">", ","), ",")
		meaning := "_" + strings.Join(split(first), "_") + "_"
		switch line[0] {
		case ' ':
		case '~':
			trade, overrules = "", false
		default:
			trade, overrules = meaning, line[0] == '!'
		}
		for side, phrases := range strings.Split(line, ">") {
			for phrase := range strings.SplitSeq(phrases, ",") {
				s := sense{meaning, trade, side > 0, !strings.ContainsAny(phrase, "?("), strings.Contains(phrase, "?"), overrules}
				said := telling(split(phrase))
				for _, key := range set([]string{joinStems(said), stem(strings.Join(said, ""))}) {
					all[key] = append(all[key], s)
				}
			}
		}
	}
	return all
})

func joinStems(said []string) string {
	var joined strings.Builder
	for _, word := range said {
		joined.WriteString(stem(word))
	}
	return joined.String()
}

// mention is a sense of the words from one index up to another.
type mention struct {
	sense
	from, to int
}

// mentions takes the longest phrase at each word, so that "hair removal" is no hairdressing.
func mentions(said []string) (found []mention) {
	for from := 0; from < len(said); {
		to := min(from+longestPhrase, len(said))
		for to > from+1 && senses()[joinStems(said[from:to])] == nil {
			to--
		}
		for _, s := range senses()[joinStems(said[from:to])] {
			found = append(found, mention{s, from, to})
		}
		from = to
	}
	return found
}

func mentionsIn(texts []string) (found []mention) {
	for _, text := range texts {
		found = append(found, mentions(telling(split(text)))...)
	}
	return found
}

func only(all []mention, keep func(mention) bool) []mention {
	return slices.DeleteFunc(slices.Clone(all), func(m mention) bool { return !keep(m) })
}

func tradesOf(all []mention) (trades []string) {
	for _, m := range all {
		if m.trade != "" {
			trades = append(trades, m.trade)
		}
	}
	return set(trades)
}

// shown returns the trades that mentions leave no doubt of.
func shown(all []mention) []string {
	if over := only(all, func(m mention) bool { return m.sure && m.overrules }); len(over) > 0 {
		return tradesOf(over)
	}
	return tradesOf(only(all, func(m mention) bool { return m.sure }))
}

// holding keeps the mentions that hold among some trades, or where none is shown.
func holding(all []mention, trades []string) []mention {
	return only(all, func(m mention) bool {
		return m.trade == "" || slices.Contains(trades, m.trade) || len(trades) == 0 && (m.sure || m.likely)
	})
}

// Meanings returns, sorted, the keys of what a thing's names mean, and of their trades.
// Where the names leave the trade open, as "Cut" does, the first of the
// surroundings that suggests one settles it. If they name nothing of any trade,
// what that text means is lent: a "Consultation" at an animal hospital is a visit to the vet.
func Meanings(names []string, surroundings ...string) (own, lent []string) {
	named := mentionsIn(names)
	trades := shown(named)
	var around []mention
	for i := 0; len(trades) == 0 && i < len(surroundings); i++ {
		around = mentionsIn(surroundings[i : i+1])
		sure := shown(around)
		around = holding(around, sure)
		// Two doubtful words that disagree, as in "Covent Garden Salon", settle nothing.
		if len(sure) == 0 && len(tradesOf(around)) > 1 {
			around = nil
		}
		trades = tradesOf(around)
	}
	named = holding(named, trades)
	if len(tradesOf(named)) == 0 {
		lent = keysOf(only(around, func(m mention) bool { return m.trade != "" }))
	}
	return keysOf(named), lent
}

func keysOf(all []mention) []string {
	keys := tradesOf(all)
	for _, m := range all {
		keys = append(keys, m.meaning)
	}
	return set(keys)
}
