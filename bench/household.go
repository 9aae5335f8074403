package main

import (
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

// seedHousehold writes a person's folder directly, since each `pencil book` would
// take the passphrase's slow check. The rows use only its documented commands and APIs.
func (v visit) seedHousehold() *household {
	h := &household{folder: v.newFolder().Dir, haircuts: make([]haircut, v.signed)}
	store := &keystore.Store{Dir: h.folder}
	key := must.Get(store.Create(passphrase))
	must.Do(store.UpdatePerson(func(p *keystore.Person) error {
		p.Details, p.Timezone = personalDetails, zoneName
		return nil
	}))
	agentKey := must.Get(store.Agent()).Key.Public()
	must.Get(key.Sign(must.Get(store.ReviewStanding(agentKey))))
	h.own = must.Get(store.Agent())
	must.Get(key.Sign(must.Get(store.ReviewLimits(agentKey, schcp.Constraints{
		Actions: guestActions, Hosts: []string{v.agent().Host.ID}, MaxBookings: someTimes,
		Window: &schcp.Window{From: localTime(bookedDays, 0), To: localTime(360, 0)},
	}, ""))))

	// One is always in the first week, and the rest are anywhere.
	starts := startsOn(1, horizonDays-1, length)
	starts = append(starts[:1], shuffled(v.bench, starts[1:])...)[:v.signed]
	slices.SortFunc(starts, time.Time.Compare)
	salon := must.Get(h.own.Discover(v.ctx, v.url("salon")))
	share(len(starts), func(n int) {
		hold := must.Get(salon.Hold(v.ctx, schcp.HoldRequest{Service: "cut", Start: starts[n]}))
		yes := must.Get(key.Sign(must.Get(store.ReviewOffer(v.ctx, agentKey, keystore.Proof{Offer: hold.JWS}))))
		record := must.Get(store.Deliver(v.ctx, keystore.Pending{URL: salon.URL, Offer: hold.Offer, Mandate: yes.Mandate, Details: schcp.ConfirmRequest{Guest: personalDetails}}))
		h.haircuts[n] = haircut{record.Booking.ID, record.ReceiptFile, starts[n]}
	})
	return h
}
