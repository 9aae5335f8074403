package main

import (
	"bytes"
	"path/filepath"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// pencil times a command that must succeed, and returns its standard output.
func (s *scene) pencil(input string, args ...string) []byte {
	var printed, said bytes.Buffer
	command := s.command(args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &printed, &said
	s.timed(func() {
		err := command.Run()
		insist(err == nil, "pencil %s gave %v: %.600s%.600s", args[0], err, &said, &printed)
	})
	return printed.Bytes()
}

// nobody is the folder of a person who has no key.
func (s *scene) nobody() string { return filepath.Join(s.dir, "nobody") }

func (v visit) slotsInTerminal() {
	week := v.windows(7)[0]
	from, to := week.dates()
	printed := v.pencil("", "slots", v.origin, "visit", "--from", from, "--to", to, "--json", "--data", v.nobody())
	insistSame("the free starts", startsOf(parse[schcp.AvailabilityResponse](printed).Slots), v.freeStarts(week))
}

const passphrase = "a long passphrase"

func (v visit) bookInTerminal() time.Duration {
	const line = passphrase + "\n"
	folder := v.newFolder().Dir
	book := func(input string) {
		start := v.spareStart()
		booked := parse[schcp.Booking](v.pencil(input+"yes\n"+line, "book", v.origin, "visit", stamp(start), "--name", "Sam", "--json", "--data", folder))
		v.insistKept(booked.ID, start, schcp.StatusConfirmed)
	}
	book(line + line)
	return v.repeat(1, func(int) { book("") })
}

func (p person) listInTerminal() {
	type listed struct {
		Bookings []schcp.Booking `json:"bookings"`
	}
	printed := p.pencil("", "bookings", "--json", "--data", p.folder)
	insist(!bytes.Contains(printed, []byte(`"stale"`)), "the host was not asked")
	insistSame("the bookings", mapped(parse[listed](printed).Bookings, func(b schcp.Booking) string { return b.ID }), mapped(p.haircuts, haircut.name))
}

func (p person) verifyInTerminal() {
	type verdict struct {
		Valid    bool                  `json:"valid"`
		Receipts []schcp.ReceiptClaims `json:"receipts"`
	}
	cut := p.haircuts[p.random.IntN(len(p.haircuts))]
	got := parse[verdict](p.pencil("", "verify", cut.receiptFile, "--json", "--data", p.folder))
	insist(got.Valid && len(got.Receipts) == 1 && got.Receipts[0].Booking.ID == cut.id && got.Receipts[0].Booking.Start.Equal(cut.start),
		"the receipt of %s verifies as %+v", cut.id, got)
}
