package main

import (
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	personal "github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

// seedHousehold writes a person's folder directly, since each `pencil book` would
// take the passphrase's slow check. The rows use only its documented commands and APIs.
func (v visit) seedHousehold() *household {
	h := &household{folder: v.newFolder().Dir, haircuts: make([]haircut, v.signed)}
	folder := must.Get(me.OpenFolder(v.ctx, me.Options{Dir: h.folder}))
	defer func() { must.Do(folder.Close()) }()
	owner := folder.Owner
	presence := must.Get(owner.SetUp(v.ctx, personal.Details{Guest: personalDetails, Timezone: zoneName}, passphrase))
	sign := func(ask keyapi.Ask) (mandate string) {
		request := must.Get(owner.Ask(v.ctx, personal.Asker{Key: owner.AgentKey.Public()}, ask))
		must.Get(owner.Approve(v.ctx, must.Get(owner.ReviewRequest(v.ctx, request.ID)), presence))
		return must.Get(owner.Request(v.ctx, request.ID)).Grant.Mandate
	}
	h.own = agent.Client{Key: owner.AgentKey, Mandate: must.Get(owner.Mandates(v.ctx, owner.AgentKey.Public())).Standing}
	sign(keyapi.Ask{Limits: &keyapi.Limits{Constraints: schcp.Constraints{
		Actions: guestActions, Hosts: []string{v.agent().Host.ID}, MaxBookings: someTimes,
		Window: &schcp.Window{From: localTime(bookedDays, 0), To: localTime(360, 0)},
	}}})

	// One is always in the first week, and the rest are anywhere.
	starts := startsOn(1, horizonDays-1, length)
	starts = append(starts[:1], shuffled(v.bench, starts[1:])...)[:v.signed]
	slices.SortFunc(starts, time.Time.Compare)
	salon := must.Get(h.own.Discover(v.ctx, v.url("salon")))
	// Only so many requests may wait for a person at once.
	shareAmong(8, len(starts), func(n int) {
		hold := must.Get(salon.Hold(v.ctx, schcp.HoldRequest{Service: "cut", Start: starts[n]}))
		mandate := sign(keyapi.Ask{Offer: &keyapi.Offer{JWS: hold.JWS}})
		b := must.Get(salon.Under(mandate).Confirm(v.ctx, hold.Offer, schcp.ConfirmRequest{Guest: personalDetails}))
		must.Get(owner.Keep(v.ctx, salon.URL, personal.JustRead, b))
		h.haircuts[n] = haircut{b.ID, owner.ReceiptFile(b), starts[n]}
	})
	return h
}
