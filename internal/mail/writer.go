package mail

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/internal/text/localtime"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
)

// writer puts a notice into words.
//
// What a guest may read goes through say and fact, which translate it. What only the
// host and staff read goes through tell and detail, and stays English.
type writer struct {
	*notice
	letter
	localtime.Reader
	h *engine.Host
	// replaced names who had the booking, if the news is that someone else has it, or would.
	replaced string
}

func newWriter(n *notice, h *engine.Host) *writer {
	w := &writer{notice: n, h: h}
	var zone string
	switch {
	case n.ToHost:
		w.Locale = locale.New(locale.English, h.Locale("", "").Region())
	case n.Booking != nil:
		w.Locale, zone = n.Booking.Locale(h.Definition), n.Booking.Zone
	case n.Entry != nil:
		w.Locale, zone = n.Entry.Locale(h.Definition), n.Entry.Zone
	default:
		w.Locale = h.Locale(n.AskersLanguage, n.AskersRegion)
	}
	w.Zone = cmp.Or(host.LoadZone(cmp.Or(zone, h.Timezone)), h.Zone)
	w.language = w.Written()
	return w
}

func (w *writer) paragraph(text string) {
	if len(w.lines) > 0 {
		w.lines = append(w.lines, "")
	}
	w.lines = append(w.lines, text)
}

// line adds to the last paragraph. It indents a text's further lines, so that they cannot pass for facts.
func (w *writer) line(text string) {
	w.lines = append(w.lines, strings.ReplaceAll(text, "\n", "\n    "))
}

// say adds a paragraph in the reader's language. The format must be a literal.
func (w *writer) say(format string, args ...any) { w.paragraph(w.T(format, args...)) }

// fact adds a line in the reader's language, unless its last argument is empty.
// The format must be a literal. It includes the label's colon, which languages space differently.
func (w *writer) fact(format string, args ...any) {
	if args[len(args)-1] != "" {
		w.line(w.T(format, args...))
	}
}

// tell adds a paragraph in English.
func (w *writer) tell(format string, args ...any) { w.paragraph(fmt.Sprintf(format, args...)) }

// detail adds a line in English, if there is a value.
func (w *writer) detail(label, value string) {
	if value != "" {
		w.line(label + ": " + value)
	}
}

// briefly writes an instant for a subject, which has no room for the zone's city.
func (w *writer) briefly(t time.Time) string {
	t = t.In(w.Zone)
	return w.Format(t, locale.ShortDate) + ", " + w.Format(t, locale.Clock) + t.Format(" MST")
}

// pageLink opens a path of the booking page in the reader's language. The private links of
// bookings and entries do without it, since their records have the language.
func (w *writer) pageLink(path string) string {
	query := url.Values{}
	if len(w.h.Languages) > 1 {
		query.Set("lang", w.Language())
	}
	return w.h.URL + pagelink.WithQuery(path, query)
}
