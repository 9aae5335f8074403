package engine

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
)

// knownBookings tells which of a file's appointments the host has already. One is known by its
// id in Pencil's own export; by its guest if it was imported, however it has been changed since;
// and otherwise by its name, service and start.
type knownBookings struct {
	all    []*booking.Appointment
	prints []rowPrint
	// first has the first row with each print, and found the rows whose booking exists.
	first map[rowPrint]int
	found map[int]bool
	// repeated has the rows that mean the same as an earlier one.
	repeated map[int]bool
	// stillBooked has the rows that say cancelled, of a booking that is not.
	stillBooked map[int]bool
}

// visitKey is the same for a booking and for any row that describes it.
type visitKey struct {
	who, service string
	start        int64
	off          bool
}

func visitKeyOf(name, bookedFor, service string, start time.Time, off bool) visitKey {
	words := strings.Fields(strings.ReplaceAll(fold.Name(name+" "+bookedFor), ",", " "))
	slices.Sort(words)
	return visitKey{strings.Join(words, " "), service, start.Unix(), off}
}

// rowPrint tells a row by what its file says, so that correcting a match does not make it another. Each part is a hash.
type rowPrint struct {
	// visit begins with the start, so that a day's rows lie together in the index of guests.
	visit               string
	service, with, rest string
}

func printOf(a *booking.Appointment, key visitKey) rowPrint {
	return rowPrint{
		visit:   fmt.Sprintf("%x%x", key.start, hashOf(key.who, strconv.FormatBool(key.off))[:6]),
		service: printPart(a.ServiceText), with: printPart(a.WithText),
		rest: printPart(strings.ToLower(a.Contact.Email), fold.Digits(a.Contact.Phone), strconv.Itoa(a.PartySize), a.BookingID),
	}
}

func printPart(texts ...string) string { return hex.EncodeToString(hashOf(texts...)[:4]) }

// guest is the guest of the row's booking.
func (p rowPrint) guest() string {
	return strings.Join([]string{string(model.DoorImport), p.visit, p.service, p.with, p.rest}, ":")
}

// printIn is zero for a booking that was not imported.
func printIn(b *model.Booking) rowPrint {
	parts := strings.Split(b.Guest, ":")
	if b.Door != model.DoorImport || len(parts) != 5 {
		return rowPrint{}
	}
	return rowPrint{parts[1], parts[2], parts[3], parts[4]}
}

func (d *Desk) findKnown(ctx context.Context, all []*booking.Appointment) (*knownBookings, error) {
	k := &knownBookings{
		all: all, prints: make([]rowPrint, len(all)), first: map[rowPrint]int{},
		found: map[int]bool{}, repeated: map[int]bool{}, stillBooked: map[int]bool{},
	}
	byID, byVisit, byPrint := map[string]int{}, map[visitKey][]int{}, map[string][]int{}
	for i, a := range all {
		key := visitKeyOf(a.Contact.Name, a.For, a.Service, a.Start, a.Outcome.Off())
		row := printOf(a, key)
		k.prints[i] = row
		if slices.ContainsFunc(byVisit[key], func(j int) bool { return k.prints[j].rest == row.rest && slices.Equal(all[j].With, a.With) }) {
			k.repeated[i] = true
			continue
		}
		k.first[row], byVisit[key], byPrint[row.visit] = i, append(byVisit[key], i), append(byPrint[row.visit], i)
		if a.BookingID != "" {
			byID[a.BookingID] = i
		}
	}
	// The rest are matched once all are read, since a row that has its own booking must not take another's.
	var others []*model.Booking
	err := Walk(ctx, d, model.Filter{Kind: model.KindBooking}, func(b *model.Booking) bool {
		key, was := visitKeyOf(b.Contact.Name, b.For, b.Service, b.Start, !b.Closed.IsZero()), printIn(b)
		if i, ok := byID[b.ID]; ok {
			k.found[i] = true
		} else if i, ok := k.first[was]; ok {
			k.found[i] = true
		} else if byPrint[was.visit] != nil || byVisit[key] != nil || byVisit[key.calledOff()] != nil {
			others = append(others, outline(b))
		}
		return true
	})
	for _, b := range others {
		if !k.matchImported(b, byPrint[printIn(b).visit]) {
			k.match(b, byVisit)
		}
	}
	return k, err
}

// matchImported has an imported booking stand for one of some rows with the name and start that it came with.
// Their service and staff must each be worded or matched alike, unless its own row named no staff.
func (k *knownBookings) matchImported(b *model.Booking, rows []int) bool {
	was := printIn(b)
	at := slices.IndexFunc(rows, func(i int) bool {
		a, row := k.all[i], k.prints[i]
		sameService := row.service == was.service || a.Service == b.Service
		sameStaff := row.with == was.with || was.with == printPart("") || takesAll(b, a.With)
		return !k.found[i] && sameService && sameStaff && (a.PartySize == 0 || a.PartySize == b.PartySize)
	})
	if at >= 0 {
		k.found[rows[at]] = true
	}
	return at >= 0
}

func takesAll(b *model.Booking, resources []string) bool {
	return !slices.ContainsFunc(resources, func(id string) bool { return !slices.Contains(b.Resources(), id) })
}

func (k visitKey) calledOff() visitKey {
	k.off = true
	return k
}

// outline keeps only what matching reads.
func outline(b *model.Booking) *model.Booking {
	return &model.Booking{
		Requester: model.Requester{Door: b.Door, Guest: b.Guest},
		Status:    b.Status, Closed: b.Closed, Details: model.Details{Contact: b.Contact, For: b.For},
		Deal: model.Deal{Terms: model.Terms{Service: b.Service, Start: b.Start, PartySize: b.PartySize}, Uses: b.Uses},
	}
}

// match has a booking stand for one row that describes it.
func (k *knownBookings) match(b *model.Booking, byVisit map[visitKey][]int) {
	describes := func(i int) bool {
		a := k.all[i]
		return !k.found[i] && (a.PartySize == 0 || a.PartySize == b.PartySize) && takesAll(b, a.With)
	}
	key := visitKeyOf(b.Contact.Name, b.For, b.Service, b.Start, !b.Closed.IsZero())
	if at := slices.IndexFunc(byVisit[key], describes); at >= 0 {
		k.found[byVisit[key][at]] = true
	} else if at := slices.IndexFunc(byVisit[key.calledOff()], describes); at >= 0 && b.Status.Live() {
		k.stillBooked[byVisit[key.calledOff()][at]] = true
	}
}

// admit gives the guest for a row's booking, or says why it gets none.
func (k *knownBookings) admit(i int) (guest string, err error) {
	switch {
	case k.repeated[i]:
		return "", ErrRepeatedRow
	case k.found[i]:
		return "", ErrAlreadyBooked
	case k.stillBooked[i]:
		return "", booking.WrongState("the file has it as cancelled, but it is booked here; an import changes no booking, so cancel it at the desk")
	}
	return k.prints[i].guest(), nil
}
