package engine

import (
	"context"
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
	guests []string
	// first has the first row with each guest, and found the rows whose booking exists.
	first map[string]int
	found map[int]bool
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

// importedGuest is the guest of a row's booking. It begins with the start, so that a day's rows lie together in its index.
func importedGuest(a *booking.Appointment, key visitKey) string {
	hash := hashOf(key.who, key.service, strconv.FormatBool(key.off), strings.ToLower(a.Contact.Email), fold.Digits(a.Contact.Phone),
		strconv.Itoa(a.PartySize), strings.Join(a.With, " "), a.BookingID)
	return fmt.Sprintf("%s:%x%x", model.DoorImport, key.start, hash[:8])
}

func (d *Desk) findKnown(ctx context.Context, all []*booking.Appointment) (*knownBookings, error) {
	k := &knownBookings{all: all, guests: make([]string, len(all)), first: map[string]int{}, found: map[int]bool{}, stillBooked: map[int]bool{}}
	byID, byVisit := map[string]int{}, map[visitKey][]int{}
	for i, a := range all {
		key := visitKeyOf(a.Contact.Name, a.For, a.Service, a.Start, a.Outcome.Off())
		k.guests[i] = importedGuest(a, key)
		if _, repeated := k.first[k.guests[i]]; repeated {
			continue
		}
		k.first[k.guests[i]], byVisit[key] = i, append(byVisit[key], i)
		if a.BookingID != "" {
			byID[a.BookingID] = i
		}
	}
	// The rest are matched once all are read, since a row that has its own booking must not take another's.
	var others []*model.Booking
	err := Walk(ctx, d, model.Filter{Kind: model.KindBooking}, func(b *model.Booking) bool {
		key := visitKeyOf(b.Contact.Name, b.For, b.Service, b.Start, !b.Closed.IsZero())
		if i, ok := byID[b.ID]; ok {
			k.found[i] = true
		} else if i, ok := k.first[b.Guest]; ok {
			k.found[i] = true
		} else if byVisit[key] != nil || byVisit[key.calledOff()] != nil {
			others = append(others, outline(b))
		}
		return true
	})
	for _, b := range others {
		k.match(b, byVisit)
	}
	return k, err
}

func (k visitKey) calledOff() visitKey {
	k.off = true
	return k
}

// outline keeps only what match reads.
func outline(b *model.Booking) *model.Booking {
	return &model.Booking{
		Status: b.Status, Closed: b.Closed, Details: model.Details{Contact: b.Contact, For: b.For},
		Deal: model.Deal{Terms: model.Terms{Service: b.Service, Start: b.Start, PartySize: b.PartySize}, Uses: b.Uses},
	}
}

// match has a booking stand for one row that describes it.
func (k *knownBookings) match(b *model.Booking, byVisit map[visitKey][]int) {
	describes := func(i int) bool {
		a := k.all[i]
		lacks := func(id string) bool { return !slices.Contains(b.Resources(), id) }
		return !k.found[i] && (a.PartySize == 0 || a.PartySize == b.PartySize) && !slices.ContainsFunc(a.With, lacks)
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
	case k.first[k.guests[i]] != i:
		return "", ErrRepeatedRow
	case k.found[i]:
		return "", ErrAlreadyBooked
	case k.stillBooked[i]:
		return "", booking.WrongState("the file has it as cancelled, but it is booked here; an import changes no booking, so cancel it at the desk")
	}
	return k.guests[i], nil
}
