package web

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pencil-scheduling/pencil/schcp"
)

// Sentence makes an error's text fit to stand alone on a page.
func Sentence(text string) string {
	if text == "" {
		return ""
	}
	if strings.HasSuffix(text, "?") {
		return Capital(text)
	}
	return Capital(strings.TrimSuffix(text, ".")) + "."
}

// Capital begins a text with a capital letter. An address or an id keeps its spelling.
func Capital(text string) string {
	if word, _, _ := strings.Cut(text, " "); text == "" || strings.ContainsAny(word, "/.@_") {
		return text
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// Dotted joins the parts that are not empty, as in "Haircut · 30 min".
func Dotted(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), " · ")
}

// statuses has the badge of each status, as a booking's host sees it and as its guest does.
var statuses = map[schcp.Status]struct {
	tone        Tone
	host, guest string
}{
	schcp.StatusPendingHost: {Warn, "Waits for you", "Waits for the host"},
	schcp.StatusTentative:   {Warn, "Tentative", "Not final yet"},
	schcp.StatusConfirmed:   {Good, "Confirmed", "Confirmed"},
	schcp.StatusDeclined:    {Plain, "Declined", "Declined"},
	schcp.StatusExpired:     {Plain, "Expired", "Lapsed"},
	schcp.StatusCancelled:   {Plain, "Cancelled", "Cancelled"},
	schcp.StatusCompleted:   {Plain, "Completed", "Over"},
	schcp.StatusNoShow:      {Plain, "No-show", "Missed"},
}

// StatusWords gives the arguments of a booking's Badge, for a reader on one side of it.
func StatusWords(status schcp.Status, reader schcp.Side) (Tone, string) {
	badge := statuses[status]
	switch {
	case reader == schcp.SideGuest:
		return badge.tone, badge.guest
	case status == schcp.StatusNoShow:
		return Bad, badge.host
	}
	return badge.tone, badge.host
}
