package desk_test

import (
	"slices"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func ownCalendar(t *testing.T, s *sitetest.Site) *shop {
	return newShop(t, s, "priya", `
name: Priya
kind: person
owner: `+schcp.Principal(schcp.NewKey().Public())+`
timezone: Europe/Berlin
hours: {mon-sun: "00:00-24:00"}
policies: {retention: P30D}
services: [{id: call, name: Call, duration: 1h, channel: phone}]
`)
}

func busyAt(serial int, hours ...int) deskapi.Busy {
	busy := deskapi.Busy{Serial: serial}
	for _, hour := range hours {
		busy.Spans = append(busy.Spans, deskapi.Span{Start: monday(hour, 0), End: monday(hour+1, 0)})
	}
	return busy
}

func TestTimeElsewhereIsReplacedInOrderAndErasedOncePast(t *testing.T) {
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		ctx, p := t.Context(), ownCalendar(t, s)
		wantBusy := func(hours ...int) {
			t.Helper()
			var kept []int
			for _, block := range must(s.Engine.Desk(s.Host("priya")).Blocks(ctx, time.Time{}, time.Time{})) {
				for _, use := range block.Uses {
					kept = append(kept, int(use.Span.Start.Time().Sub(monday(0, 0)).Hours()))
				}
			}
			free := must(p.api.Slots(ctx, deskapi.SlotQuery{Service: "call"}))
			offered := slices.ContainsFunc(free, func(slot schcp.Slot) bool { return slot.Start.Equal(monday(16, 0)) })
			if !slices.Equal(kept, hours) || offered == slices.Contains(hours, 16) {
				t.Fatalf("it keeps %v, want %v; 16:00 is offered: %t", kept, hours, offered)
			}
		}
		for range 2 {
			must(p.api.SetBusy(ctx, busyAt(5, 16, 12, 12, 2)))
		}
		if late := must(p.api.SetBusy(ctx, busyAt(4))); late.Serial != 5 {
			t.Errorf("a late request got the serial %d", late.Serial)
		}
		s.Restart()
		wantBusy(12, 16)
		s.Pass(4 * time.Hour)
		wantBusy(16)
		must(p.api.SetBusy(ctx, busyAt(0)))
		wantBusy()
		must(p.api.SetBusy(ctx, busyAt(1, 14)))
		wantBusy(14)
		s.Pass(2 * time.Hour)
		wantBusy()
	})
}

func TestABusyTokenDoesNothingElseAndEndsWithItsDeskToken(t *testing.T) {
	ctx, p := t.Context(), ownCalendar(t, sitetest.New(t))
	narrow := deskapi.Client{URL: p.origin, Token: must(p.api.BusyToken(ctx))}
	b := p.writeDown("Noor", "call", "", monday(14, 0))
	if taken := must(narrow.SetBusy(ctx, busyAt(1, 12))).Taken; len(taken) != 1 || taken[0].BookingID != b.ID || !taken[0].Start.Equal(b.Start) {
		t.Errorf("it is told of %+v", taken)
	}
	refused(t, second(narrow.Waiting(ctx)), "UNAUTHENTICATED")
	refused(t, second(narrow.BusyToken(ctx)), "UNAUTHENTICATED")
	refused(t, narrow.AddContact(ctx, deskapi.Contact{Principal: p.guest("Eve").principal()}), "UNAUTHENTICATED")
	refused(t, second(narrow.SetBusy(ctx, deskapi.Busy{Spans: []deskapi.Span{{Start: monday(12, 0), End: monday(12, 0)}}})), "INVALID_REQUEST")
	refused(t, second(narrow.SetBusy(ctx, busyAt(2, slices.Repeat([]int{12}, deskapi.MostSpans+1)...))), "INVALID_REQUEST")
	check(t, p.accounts.RevokeToken(ctx, schcp.Hash(p.api.Token)))
	refused(t, second(narrow.SetBusy(ctx, busyAt(2))), "UNAUTHENTICATED")
}
