// Package typing cleans and checks what a person types or pastes. It is for
// forms, flags and assistants' tools. The protocols have their own rules, and a
// program's request is held to those alone.
package typing

import (
	"strings"
	"unicode"

	"github.com/pencil-scheduling/pencil/schcp"
)

// Line makes one line of a text, without the unseen marks that come with pasting.
func Line(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, Text(text))), " ")
}

// Text cleans a text of several lines. It keeps the joiners that Persian and emoji
// are spelled with, and the marks that only settle the direction of punctuation.
func Text(text string) string {
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\r\n", "\n")
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch r {
		case '\n', '\t', '\u061c', '\u200e', '\u200f':
			return r
		case '\r', '\v', '\f', '\u0085', '\u2028', '\u2029':
			return '\n'
		case '\u00ad', '\u200b', '\u2060', '\ufeff': // A soft hyphen, and spaces of no width.
			return -1
		}
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return -1
		}
		return r
	}, text))
}

// Guest cleans a name, and checks the address and number beside it, if they are given.
func Guest(typed schcp.Guest, home Home) (guest schcp.Guest, err error) {
	guest.Name = Line(typed.Name)
	if guest.Email, err = Email(typed.Email); err != nil {
		return typed, err
	}
	if guest.Phone, err = Phone(typed.Phone, home); err != nil {
		return typed, err
	}
	return guest, nil
}

// Invalid refuses a request for the fault of one of its fields, which a form can then mark.
func Invalid(field, format string, args ...any) *schcp.Refusal {
	refusal := schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonMalformed, format, args...)
	refusal.Details = &schcp.Details{Field: field}
	return refusal
}
