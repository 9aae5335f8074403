package imports

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
)

// Anyone stands for a resource that Pencil chooses.
const Anyone = "anyone"

// mostMatches bounds the texts that a report lists for one matcher.
const mostMatches = 300

// matcher says which of the host's things a file's texts mean, and counts the rows that have each.
type matcher struct {
	// ids has an id for each key. It is empty for a key that two things share.
	ids map[string]string
	// names has the name of each id.
	names map[string]string
	// looser gives other forms of a text to try, if it has no match as it is.
	looser func(text string) []string
	chosen map[string]string
	seen   map[string]*deskapi.ImportMatch
}

func newMatcher(looser func(string) []string) *matcher {
	return &matcher{ids: map[string]string{}, names: map[string]string{}, looser: looser, chosen: map[string]string{}, seen: map[string]*deskapi.ImportMatch{}}
}

// learn adds one kind of name for each id. It yields to the kinds that were added before.
func (m *matcher) learn(names map[string][]string) {
	added := map[string]string{}
	for id, texts := range names {
		for _, text := range texts {
			if other, twice := added[key(text)]; twice && other != id {
				added[key(text)] = ""
			} else {
				added[key(text)] = id
			}
		}
	}
	delete(added, "")
	maps.Copy(added, m.ids)
	m.ids = added
}

// choose takes the owner's corrections, which may give an id or a name.
func (m *matcher) choose(field string, chosen map[string]string) error {
	for text, to := range chosen {
		id := to
		if m.names[id] == "" {
			id = m.ids[key(to)]
		}
		if id == "" {
			return typing.Invalid(field, "%s is not among your %s, which are: %s", quote(to), field, typing.Clip(strings.Join(slices.Sorted(maps.Keys(m.names)), ", "), 500))
		}
		m.chosen[key(text)] = id
	}
	return nil
}

// find returns the id that a text means, or nothing.
func (m *matcher) find(text string) string {
	if id := cmp.Or(m.chosen[key(text)], m.ids[key(text)]); id != "" {
		return id
	}
	for _, form := range m.looser(text) {
		if id := m.ids[key(form)]; id != "" {
			return id
		}
	}
	return ""
}

// match is find for a row, which it counts.
func (m *matcher) match(text string) string {
	match := m.seen[text]
	if match == nil {
		id := m.find(text)
		match = &deskapi.ImportMatch{Text: text, To: id, Name: m.names[id]}
		m.seen[text] = match
	}
	match.Rows++
	return match.To
}

// knows is find for a text that may be taken apart if it has no match.
func (m *matcher) knows(text string) bool {
	if match := m.seen[text]; match != nil {
		return match.To != ""
	}
	return m.find(text) != ""
}

// describe lists first the texts without a match, and then those with the most rows.
func (m *matcher) describe() (matches []deskapi.ImportMatch) {
	byKey := map[string]int{}
	for _, text := range slices.Sorted(maps.Keys(m.seen)) {
		match := *m.seen[text]
		if at, twice := byKey[key(text)]; twice {
			matches[at].Rows += match.Rows
			continue
		}
		match.Text, byKey[key(text)] = typing.Clip(text, 2*longestName), len(matches)
		matches = append(matches, match)
	}
	slices.SortStableFunc(matches, func(a, b deskapi.ImportMatch) int {
		return cmp.Or(cmp.Compare(min(1, len(a.To)), min(1, len(b.To))), cmp.Compare(b.Rows, a.Rows))
	})
	return matches[:min(len(matches), mostMatches)]
}

// lengthInName is the "(45 min)" or "60 Minute" that some systems put into a service's name.
var lengthInName = regexp.MustCompile(`(?i)\b\d+[ -]?(minutes?|mins?|hours?|hrs?|h)\b`)

func serviceMatcher(def *host.Definition) *matcher {
	m := newMatcher(func(text string) []string { return []string{lengthInName.ReplaceAllString(text, "")} })
	names, others := map[string][]string{}, map[string][]string{}
	for _, s := range def.Services {
		m.names[s.ID], names[s.ID], others[s.ID] = s.Name, []string{s.Name}, []string{s.ID}
		for _, translation := range s.Translations {
			others[s.ID] = append(others[s.ID], translation.Name)
		}
	}
	m.learn(names)
	m.learn(others)
	return m
}

var title = regexp.MustCompile(`(?i)^(dre?|dra|mrs?|ms|mme|herr|frau|sra?)\.? +`)

// staffMatcher takes "Ana Silva" for "Ana" and the reverse, but never "Ana Silva" for "Ana Costa".
func staffMatcher(def *host.Definition) *matcher {
	whole := map[string]bool{}
	m := newMatcher(func(text string) []string {
		name := title.ReplaceAllString(inOrder(text), "")
		forms := []string{name, "table " + text}
		if first, _, _ := strings.Cut(name, " "); whole[key(first)] {
			forms = append(forms, first)
		}
		return forms
	})
	names, ids, short := map[string][]string{}, map[string][]string{}, map[string][]string{}
	for _, r := range def.Resources {
		m.names[r.ID], names[r.ID], ids[r.ID] = r.Name, []string{r.Name}, []string{r.ID, r.Email}
		if r.Type == host.Staff {
			name := title.ReplaceAllString(r.Name, "")
			first, _, _ := strings.Cut(name, " ")
			short[r.ID], whole[key(name)] = []string{name, strings.TrimSuffix(first, ",")}, true
		}
	}
	m.names[Anyone] = "Anyone"
	for _, kind := range []map[string][]string{names, ids, short} {
		m.learn(kind)
	}
	m.learn(map[string][]string{Anyone: {Anyone, "any", "any staff", "any available", "no preference", "unassigned", "sans préférence", "cualquiera", "beliebig"}})
	return m
}

// Outcomes lists what a status can mean.
var Outcomes = []struct {
	Outcome booking.Outcome
	Label   string
	words   string
}{
	// A request that the host has not accepted is left out, so that the owner decides.
	{booking.Booked, "Booked, or came", `booked, confirmed, unconfirmed, not confirmed, awaiting confirmation, new, scheduled, accepted, approved, active, upcoming, reserved, ok, paid,
		arrived, checked in, signed in, started, in progress, ready to start, show, showed, attended, seated, partially seated, assumed finished, finished, done, complete, completed, checked out,
		service completed, service in progress, confirmé, confirmée, réservé, nouveau, à venir, honoré, venu, présent, arrivé, terminé, terminée, effectué,
		confirmado, confirmada, reservado, reservada, programada, nueva, nuevo, completado, completada, realizada, finalizada, atendido, atendida,
		bestätigt, gebucht, neu, geplant, erschienen, erledigt, abgeschlossen, wahrgenommen`},
	{booking.Cancelled, "Cancelled", `cancelled, canceled, cancel, cancelled by customer, cancelled by client, cancelled by seller, canceled by customer, canceled by client, canceled by seller,
		early cancel, early cancelled, declined, denied, deleted, expired, annulé, annulée, refusé, cancelado, cancelada, anulado, anulada, storniert, abgesagt, abgelehnt`},
	{booking.CancelledLate, "Cancelled late", `cancelled late, late cancel, late cancelled, late canceled, late cancellation, annulation tardive, cancelación tardía, spät storniert`},
	{booking.NoShow, "No-show", `no show, did not show, did not attend, dna, missed, absent, absente, non présenté, pas venu, non honoré, no asistió, no se presentó, no presentado, ausente, nicht erschienen`},
}

func statusMatcher() *matcher {
	m := newMatcher(func(string) []string { return nil })
	words := map[string][]string{}
	for _, o := range Outcomes {
		m.names[string(o.Outcome)], words[string(o.Outcome)] = o.Label, strings.Split(o.words, ",")
	}
	m.learn(words)
	return m
}
