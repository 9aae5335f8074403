package assistant

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
)

// contactNamed returns nil for a name that is nobody's. Part of a word is not
// enough: Sam is not Samantha, and an invitation cannot be unsent.
func (s *session) contactNamed(typed string) (*person.Contact, error) {
	_, typedID, _ := agent.Origin(typed)
	said := wordsOf(typed)
	for _, fits := range []func(person.Contact) bool{
		func(c person.Contact) bool {
			_, id, _ := agent.Origin(c.Calendar)
			return c.Principal == typed || id != "" && id == typedID
		},
		// A first name alone may mean any contact who has it.
		func(c person.Contact) bool { return len(said) > 1 && slices.Equal(wordsOf(c.Name), said) },
		func(c person.Contact) bool { return hasWords(c.Name, typed) },
		// The user may say more of a name than they wrote down, but "Sam and Jo" is not Sam.
		func(c person.Contact) bool {
			name := wordsOf(c.Name)
			return len(name) > 0 && len(said) > len(name) && slices.Equal(said[:len(name)], name) && !slices.Contains(said, "and") && !strings.Contains(typed, "&")
		},
	} {
		found := slices.DeleteFunc(slices.Clone(s.Profile.Contacts), func(c person.Contact) bool { return !fits(c) })
		if len(found) == 1 {
			return &found[0], nil
		}
		if len(found) > 1 {
			var names []string
			for _, c := range found {
				names = append(names, c.Name+" ("+cmp.Or(c.Calendar, c.Principal)+")")
			}
			return nil, refuse(fmt.Sprintf("Nothing was done: %q could be %s.", clip(typed), strings.Join(names, " or ")), "Ask the user which, and call again with the whole name or what is in its brackets.")
		}
	}
	return nil, nil
}

// noteContact says whom a name was taken for, unless it was that very name.
func (s *session) noteContact(typed string, contact *person.Contact) {
	if contact != nil && !slices.Equal(wordsOf(contact.Name), wordsOf(typed)) {
		s.note("%q was taken for the contact %s.", clip(typed), contact.Name)
	}
}

// requiredContacts are those whose yes a booking is to wait for.
func (s *session) requiredContacts(names []string) (contacts []person.Contact, err error) {
	for _, typed := range names {
		contact, err := s.contactNamed(typed)
		if err != nil {
			return nil, err
		}
		if contact == nil {
			return nil, refuse(fmt.Sprintf("Nothing was done: %q is not one of the user's contacts, so cannot answer through Pencil.", clip(typed)),
				"Name them in attendees instead, who answer nothing. Or the user adds the contact in their key app first.")
		}
		s.noteContact(typed, contact)
		if !slices.ContainsFunc(contacts, func(c person.Contact) bool { return c.Principal == contact.Principal }) {
			contacts = append(contacts, *contact)
		}
	}
	return contacts, nil
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(fold.Name(text), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) })
}

func hasWords(text, words string) bool {
	return strings.Contains(" "+strings.Join(wordsOf(text), " ")+" ", " "+strings.Join(wordsOf(words), " ")+" ")
}
