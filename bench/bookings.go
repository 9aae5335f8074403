package main

import (
	"crypto/rand"
	"net/http"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// timedBookings stays below the number of free places.
const timedBookings = 3500

// uspBookings writes a request for each place, with a proof by one of the clients' keys.
func (b *bench) uspBookings(address, host string, places []place) prepared {
	origin := b.url(host)
	slotIDs := map[place]string{}
	for from := 1; from < horizonDays; from += 7 {
		for _, slot := range parse[usp.AvailabilityResponse](ask(address, overUSP.query(origin, window{from, from + 7}))).Slots {
			if slot.State == usp.SlotAvailable {
				slotIDs[placeOf(slot)] = slot.ID
			}
		}
	}
	keys := make([]*schcp.PrivateKey, clients)
	for n := range keys {
		keys[n] = schcp.NewKey()
	}
	url, requests := origin+"/usp/bookings", make([][]byte, len(places))
	for n, p := range places {
		insist(slotIDs[p] != "", "USP does not list %s, which is free", p.time())
		buyer := usp.Buyer{FirstName: "Guest", LastName: "Number", Email: guestNumber(n).Email}
		requests[n] = request(url, usp.CreateBookingRequest{ServiceID: "cut", SlotID: slotIDs[p], Buyer: buyer}, func(r *http.Request, _ []byte) {
			r.Header.Set(usp.HeaderAgent, usp.AgentHeader(b.url("salon")+usp.GuestProfilePath))
			r.Header.Set(usp.HeaderIdempotencyKey, rand.Text())
			r.Header.Set(usp.HeaderProof, must.Get(usp.Prove(keys[n%clients], usp.RESTTarget(r.Method, url), "", "", time.Now())))
		})
	}
	return prepared{places, requests, verifyUSPBooking}
}

func verifyUSPBooking(body []byte, p place) {
	answer := parse[usp.BookingResponse](body)
	insist(answer.Booking != nil && answer.Booking.Status == "confirmed" && answer.Booking.Slot.Start.Unix() == p.start, "booking %s over USP gave %.300s", p.time(), body)
}

// way is a way to book places at a site. It returns the rate.
type way struct {
	name   string
	target *target
	book   func(b *bench, addresses []string, places []place) float64
}

var ways = []way{
	{"USP, proof checked", uspBookTarget, (*bench).bookOverUSP},
	{"SchCP, hold and confirm", schcpBookTarget, (*bench).bookOverSchCP},
}

func (b *bench) bookOverUSP(addresses []string, places []place) float64 {
	return load{addresses: addresses, clients: clients}.book(b.uspBookings(addresses[0], "salon", places))
}

var guestActions = []schcp.Action{schcp.ActionRead, schcp.ActionHold, schcp.ActionBook, schcp.ActionCancel}

// newAgent is a new person's, and may book and cancel unasked.
func newAgent() agent.Client {
	key, now := schcp.NewKey(), time.Now()
	limits := agent.Within(key.Public(), schcp.Constraints{Actions: guestActions}, now, now.Add(time.Hour))
	return agent.Client{Key: key, Mandate: must.Get(schcp.SignMandate(schcp.NewKey(), limits))}
}

// signers returns what signs requests for each client, as an agent of its own.
func signers(writes bool) (signers []func(*http.Request, []byte)) {
	for range clients {
		signer := newAgent()
		signers = append(signers, func(r *http.Request, body []byte) {
			idempotencyKey := ""
			if writes {
				idempotencyKey = rand.Text()
			}
			must.Do(schcp.SignRequest(r, body, signer.Key, signer.Mandate, idempotencyKey, time.Now()))
		})
	}
	return signers
}

// bookOverSchCP must read each hold and sign each confirm while the clock runs.
func (b *bench) bookOverSchCP(addresses []string, places []place) float64 {
	origin, signers := b.url("salon"), signers(true)
	holds, answers := make([][]byte, len(places)), make([][]byte, len(places))
	for n, p := range places {
		holds[n] = request(origin+"/schcp/holds", schcp.HoldRequest{Service: "cut", Start: p.time(), Resource: stylist(p.stylist)}, signers[n%clients])
	}
	rate := load{addresses: addresses, clients: clients, count: len(places)}.run(func(c *connection, n int) {
		hold := parse[struct {
			ID    string `json:"id"`
			Offer string `json:"offer"`
		}](c.do(holds[n]))
		confirm := schcp.ConfirmRequest{HoldID: hold.ID, OfferHash: schcp.Hash(hold.Offer), Guest: guestNumber(n)}
		answers[n] = slices.Clone(c.do(request(origin+"/schcp/bookings", confirm, signers[n%clients])))
	})
	keys := must.Get(agent.Client{}.Discover(b.ctx, origin)).HostKeys()
	for n, answer := range answers {
		signed := must.Get(schcp.VerifyReceipt(parse[schcp.BookingResponse](answer).Receipt, keys)).Claims().Booking
		insist(signed.Status == schcp.StatusConfirmed && signed.Start.Unix() == places[n].start && signed.Resource == stylist(places[n].stylist),
			"booking %s over SchCP gave %.300s", places[n].time(), answer)
	}
	return rate
}

// bookRate books on a site that it may change, and checks after a kill that every booking is there.
func (b *bench) bookRate(w way, database store.Options, nodes, count int) (rate float64) {
	salon := b.salon()
	b.onNodes(database, nodes, func(addresses []string) { rate = w.book(b, addresses, salon.free[:count]) })
	b.onNodes(database, 1, func(addresses []string) {
		all := takenOf(salon.booked, salon.free[:count])
		for from := 1; from+8 < horizonDays; from += 8 {
			days := window{from, from + 8}
			overUSP.verify(ask(addresses[0], overUSP.query(b.url("salon"), days)), days, all, all)
		}
	})
	return rate
}

func (b *bench) bookings() {
	b.out.head("Bookings, 32 clients", "Pencil", "Calnode at its best", "Against Calnode")
	wanted := kept(ways, func(w way) bool { return b.wants(w.name) })
	measures := []func() float64{b.peerBookRate}
	for _, w := range wanted {
		measures = append(measures, func() float64 { return b.bookRate(w, b.copyOf(b.salon().database), 1, timedBookings) })
	}
	rates := b.inRounds(measures...)
	for i, w := range wanted {
		peer, rate := rates[0], rates[1+i]
		b.out.row(w.name, perSecond(rate), perSecond(peer), b.against(w.target, ratio(rate, peer)))
	}
}
