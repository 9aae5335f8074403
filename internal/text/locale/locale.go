// Package locale writes sentences, dates and money as one reader expects them.
//
// A sentence is written in English where it is used, as the format of [Locale.T] or
// [Locale.N], and that English is its key in the other languages' files. It is always
// whole: what is put into it is a name, a number, a time or a price, never a clause.
// A test reads the source, and fails on a sentence that some language lacks.
package locale

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/text/language"
)

// English is the language of the desk and the key app, and of a host that names none.
const English = "en"

// Locale is a language, and the region whose clock, week and money its reader is used to.
// The zero Locale is English with the 24-hour clock, the day before the month, and weeks from Monday.
type Locale struct {
	// language is a tag from a host's list, and region is empty if it is not known.
	language, region string
}

// New returns the locale of a language in a region. A region in the tag is used if no other is given.
func New(tag, region string) Locale {
	if own, sure := language.Make(tag).Region(); region == "" && sure == language.Exact {
		region = own.String()
	}
	return Locale{tag, region}
}

// Language is the tag of the language in which the reader wants the host's own words.
func (l Locale) Language() string { return cmp.Or(l.language, English) }

// Region is the reader's country, or empty.
func (l Locale) Region() string { return l.region }

// Written is the language of Pencil's own sentences: the reader's, or English if no file has that.
func (l Locale) Written() string { return l.file().tag }

// Choose picks one of the offered languages: the one that is wanted, or else the best for an
// Accept-Language header, or else the first. The region is that of the header's first choice.
func Choose(offered []string, wanted, acceptLanguage string) Locale {
	accepted := acceptedIn(acceptLanguage)
	if len(offered) == 0 {
		offered = []string{English}
	}
	if !slices.Contains(offered, wanted) {
		wanted = best(offered, accepted)
	}
	return New(wanted, regionOf(accepted))
}

func acceptedIn(header string) []language.Tag {
	const longest = 200
	if len(header) > longest {
		// Half an entry would make all of it unreadable.
		header = header[:strings.LastIndexByte(header[:longest], ',')+1]
	}
	accepted, _, _ := language.ParseAcceptLanguage(header) // What cannot be read asks for nothing.
	return accepted
}

func best(offered []string, accepted []language.Tag) string {
	for _, tag := range accepted {
		if near := Nearest(offered, tag.String()); near != "" {
			return near
		}
	}
	return offered[0]
}

// Nearest finds a tag among some: itself, or else its language alone, or else that in any region. It is empty if there is none.
func Nearest(tags []string, tag string) string {
	if slices.Contains(tags, tag) {
		return tag
	}
	base := baseOf(tag)
	if slices.Contains(tags, base) {
		return base
	}
	if i := slices.IndexFunc(tags, func(other string) bool { return baseOf(other) == base }); i >= 0 {
		return tags[i]
	}
	return ""
}

func baseOf(tag string) string {
	base, _, _ := language.Make(tag).Raw()
	return base.String()
}

// regionOf takes the first language's region from a later entry if need be: Firefox sends "fr, fr-CA".
func regionOf(accepted []language.Tag) string {
	if len(accepted) == 0 {
		return ""
	}
	for _, tag := range accepted {
		if region, sure := tag.Region(); sure == language.Exact && baseOf(tag.String()) == baseOf(accepted[0].String()) {
			return region.String()
		}
	}
	if region, sure := accepted[0].Region(); sure != language.No && region.IsCountry() {
		return region.String()
	}
	return ""
}

type contextKey struct{}

// NewContext gives the parts of a page their reader's locale.
func NewContext(ctx context.Context, l Locale) context.Context {
	return context.WithValue(ctx, contextKey{}, l)
}

// From returns the locale of NewContext, or else the zero one.
func From(ctx context.Context) Locale {
	l, _ := ctx.Value(contextKey{}).(Locale)
	return l
}
