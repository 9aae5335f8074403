package main

import (
	"crypto/rand"
	"net/http"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// timedBookings stays below the number of free places.
const timedBookings = 3500

// uspBookings writes a request for each place, with a proof by one of the clients' keys.
func (b *bench) uspBookings(address, host string, places []place) [][]byte {
	origin, c := b.url(host), dial(address, 0)
	defer c.Close()
	slotIDs := map[place]string{}
	for from := 1; from < horizonDays; from += 7 {
		for _, slot := range parse[usp.AvailabilityResponse](c.do(overUSP.query(origin, window{from, from + 7}))).Slots {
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
			r.Header.Set(usp.HeaderProof, must(usp.Prove(keys[n%clients], usp.RESTTarget(r.Method, url), "", "", time.Now())))
		})
	}
	return requests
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
	rate, answers := load{addresses: addresses, clients: clients}.send(b.uspBookings(addresses[0], "salon", places))
	for n, answer := range answers {
		verifyUSPBooking(answer, places[n])
	}
	return rate
}

// signers returns what signs requests for each client: a new person's agent, under limits that allow booking.
func signers(writes bool) (signers []func(*http.Request, []byte)) {
	limits := schcp.Constraints{Actions: []schcp.Action{schcp.ActionRead, schcp.ActionHold, schcp.ActionBook}}
	for range clients {
		key := schcp.NewKey()
		mandate := must(schcp.SignMandate(schcp.NewKey(), agent.Within(key.Public(), limits, time.Now(), time.Now().Add(time.Hour))))
		signers = append(signers, func(r *http.Request, body []byte) {
			idempotencyKey := ""
			if writes {
				idempotencyKey = rand.Text()
			}
			check(schcp.SignRequest(r, body, key, mandate, idempotencyKey, time.Now()))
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
	keys := must(agent.Client{}.Discover(b.ctx, origin)).HostKeys()
	for n, answer := range answers {
		signed := must(schcp.VerifyReceipt(parse[schcp.BookingResponse](answer).Receipt, keys)).Claims().Booking
		insist(signed.Status == schcp.StatusConfirmed && signed.Start.Unix() == places[n].start && signed.Resource == stylist(places[n].stylist),
			"booking %s over SchCP gave %.300s", places[n].time(), answer)
	}
	return rate
}

// bookRate books on a site that it may change, and checks after a kill that every booking is there.
func (b *bench) bookRate(w way, database store.Options, nodes, count int) (rate float64) {
	salon := b.salon()
	func() {
		var addresses []string
		for n := range nodes {
			server := b.serve(database, n)
			defer server.stop()
			addresses = append(addresses, server.address)
		}
		rate = w.book(b, addresses, salon.free[:count])
	}()
	server := b.serve(database, 0)
	defer server.stop()
	c, all := dial(server.address, 0), takenOf(salon.booked, salon.free[:count])
	defer c.Close()
	for from := 1; from+8 < horizonDays; from += 8 {
		days := window{from, from + 8}
		overUSP.verify(c.do(overUSP.query(b.url("salon"), days)), days, all, all)
	}
	return rate
}

func (b *bench) bookings() {
	b.out.head("Bookings, 32 clients", "Pencil", "Calnode at its best", "Against Calnode")
	wanted := slices.DeleteFunc(slices.Clone(ways), func(w way) bool { return !b.wants(w.name) })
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
