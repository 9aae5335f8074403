package client

import (
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// NewImported makes the client of an import's row that matches none.
func (r Rules) NewImported(row model.ImportMark, now time.Time) *model.Client {
	c := r.New(row.Contact, now)
	c.Import, c.Notes, c.KeepUntil = row.Import, row.Notes, row.KeepUntil
	row.Contact, row.Notes = schcp.Guest{}, ""
	c.Marks = []model.ImportMark{row}
	return c
}

// Import gives a client what a row has, and its mark even if nothing in it is new.
// It reports whether the row added to their details, and whether they must be saved.
func (r Rules) Import(c *model.Client, row model.ImportMark, now time.Time) (added, changed bool) {
	contact, aliases, notes := c.Contact, len(c.Aliases), c.Notes
	row.Added = r.learnRow(c, row)
	added = c.Contact != contact || len(c.Aliases) != aliases || c.Notes != notes
	repeats := func(mark model.ImportMark) bool {
		return mark.Import == row.Import && mark.Contact == row.Contact && mark.Notes == row.Notes
	}
	// All that an import says of a client whom it made is their own, and needs no further mark.
	if c.Import == row.Import || row.Added == (model.Addition{}) && slices.ContainsFunc(c.Marks, repeats) {
		return added, added
	}
	if len(c.Marks) == 0 {
		c.KeptBefore = c.KeepUntil
	}
	for len(c.Marks) > 0 && model.Passed(c.Marks[0].Expires, now) {
		c.KeptBefore, c.Marks = model.Latest(c.KeptBefore, c.Marks[0].KeepUntil), c.Marks[1:]
	}
	c.Marks, c.KeepUntil = append(c.Marks, row), model.Latest(c.KeepUntil, row.KeepUntil)
	return added, true
}

func (r Rules) learnRow(c *model.Client, row model.ImportMark) model.Addition {
	added := r.learn(c, row.Contact)
	added.Notes = AddNotes(c, row.Notes)
	return added
}

// Unimport leaves a client as the other imports alone would have. One whom this import
// made, and who has a booking, keeps the details that they were made with.
func (r Rules) Unimport(c *model.Client, importID string, hasBookings bool) {
	for _, mark := range slices.Backward(c.Marks) {
		takeBack(c, mark)
	}
	c.Marks = slices.DeleteFunc(c.Marks, func(mark model.ImportMark) bool { return mark.Import == importID })
	if c.Import == importID {
		c.Import = ""
		if len(c.Marks) > 0 && !hasBookings {
			c.Import, c.Contact, c.Aliases, c.Notes = c.Marks[0].Import, c.Marks[0].Contact, nil, ""
		}
	}
	keepUntil := c.KeptBefore
	for i, mark := range c.Marks {
		c.Marks[i].Added = r.learnRow(c, mark)
		keepUntil = model.Latest(keepUntil, mark.KeepUntil)
	}
	// A time that has ended does not begin again.
	if !c.KeepUntil.IsZero() {
		c.KeepUntil = keepUntil
	}
	r.Rekey(c)
}

func takeBack(c *model.Client, mark model.ImportMark) {
	added := mark.Added
	if added.Email == c.Contact.Email {
		c.Contact.Email = ""
	}
	if added.Phone == c.Contact.Phone {
		c.Contact.Phone = ""
	}
	if added.Notes {
		c.Notes = strings.TrimSpace(strings.Replace("\n"+c.Notes+"\n", "\n"+mark.Notes+"\n", "\n", 1))
	}
	if added.Replaced != (schcp.Guest{}) {
		c.Contact, c.Unconfirmed = added.Replaced, true
	}
	c.Aliases = slices.DeleteFunc(c.Aliases, func(alias schcp.Guest) bool { return alias == added.Alias })
}
