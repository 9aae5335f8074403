package mail_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/engine/waitlist"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
	"github.com/pencil-scheduling/pencil/schcp"
)

const from, salon = "pencil@mail.example", `
name: Salon
timezone: America/Toronto
email: hello@salon.example
hours: {mon-sun: 09:00-18:00}
policies: {retention: P30D}
resources: [{id: ana, type: staff, email: ana@salon.example}, {id: ben, type: staff, email: ben@salon.example}]
services:
  - {id: cut, name: Haircut, duration: 45m, needs: [{any_of: [ana, ben], selectable: true}]}
  - {id: visit, name: Visit, duration: 1h, place: elsewhere, policies: {confirmation: host_approval}, needs: [{any_of: [ana]}]}
`

// tuesday is 10:00 in Toronto, 31 hours after the clock's start.
var tuesday = time.Date(2027, 3, 2, 15, 0, 0, 0, time.UTC)

type world struct {
	*sitetest.Site
	t    *testing.T
	smtp *mailtest.Server
	// door is the one that guests use.
	door model.Door
}

func start(t *testing.T) *world {
	t.Parallel()
	w := &world{sitetest.NewWith(t, sitetest.Config{RateLimit: true}), t, mailtest.New(t, mailtest.Config{}), model.DoorUSP}
	w.Apply("salon", salon)
	must(t, w.Mail.Save(t.Context(), mail.Settings{Server: w.smtp.Address, From: from}))
	return w
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *world) guest(name string) *engine.Guest {
	return w.Engine.Guest(w.Host("salon"), engine.Caller{Door: w.door, Guest: name})
}

func (w *world) desk() *engine.Desk { return w.Engine.Desk(w.Host("salon")) }

func (w *world) did(b *model.Booking, err error) *model.Booking {
	w.t.Helper()
	must(w.t, err)
	return b
}

// All that a guest types has SPAM in it.
const awkward = `SPAM <b>"Zoë"</b>; =1+1, Bcc: x@example.com`

func request(address, service string, start time.Time) engine.Confirm {
	ask := booking.Ask{Service: service, Start: start, Resource: "ana"}
	if service == "visit" {
		ask.Resource, ask.Place = "", &schcp.Place{Name: "SPAM Street"}
	}
	return engine.Confirm{Ask: &ask, Details: model.Details{Contact: schcp.Guest{Name: awkward, Email: address, Phone: "SPAM"}, Notes: "SPAM\nEND:VEVENT"}}
}

func (w *world) book(name, service string, start time.Time) *model.Booking {
	w.t.Helper()
	return w.did(w.guest(name).Confirm(w.t.Context(), request(name+"@example.com", service, start)))
}

func (w *world) cancel(b *model.Booking) {
	w.t.Helper()
	w.did(w.guest(b.Guest).Cancel(w.t.Context(), b.ID, schcp.CancelRequest{Message: "SPAM"}))
}

// expect checks who has had mail, and how its subjects start, in each recipient's order.
func (w *world) expect(want ...string) []mailtest.Message {
	w.t.Helper()
	w.Drain()
	messages := w.smtp.Take()
	slices.SortStableFunc(messages, func(a, b mailtest.Message) int { return strings.Compare(a.To[0], b.To[0]) })
	var got []string
	for i, m := range messages {
		name, domain, _ := strings.Cut(m.To[0], "@")
		if got = append(got, name+": "+m.Subject); i < len(want) && strings.HasPrefix(got[i], want[i]) {
			got[i] = want[i]
		}
		if len(m.To) != 1 || m.Header.Has("Bcc") || domain != "salon.example" && strings.Contains(fmt.Sprint(m.Header.Map(), m.Subject, m.Text, m.Calendar), "SPAM") {
			w.t.Errorf("a guest's words got out: %+v", m)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Fatal(diff)
	}
	return messages
}

func TestInvitationsFollowABooking(t *testing.T) {
	w := start(t)
	b := w.book("zoe", "cut", tuesday)
	booked := w.expect("ana: Booked: Haircut for "+awkward, "hello: Booked", "zoe: Confirmed: Haircut at Salon, Tue, Mar 2, 10:00 AM EST")
	// After the clocks have changed, and with someone else.
	w.did(w.guest("zoe").Move(t.Context(), b.ID, change.Ask{Start: tuesday.AddDate(0, 0, 14), Resource: "ben"}, ""))
	moved := w.expect("ana: No longer yours", "ben: Changed", "hello: Changed", "zoe: Changed: Haircut at Salon, Tue, Mar 16, 11:00 AM EDT")
	w.Pass(14*24*time.Hour + 8*time.Hour)
	w.expect("zoe: Reminder")
	w.did(w.desk().Cancel(t.Context(), b.ID, "Ben is ill"))
	off := w.expect("ben: Cancelled", "hello: Cancelled", "zoe: Cancelled")
	if !strings.Contains(off[2].Text, "Salon wrote: Ben is ill") || booked[2].Header.Get("Reply-To") != "<hello@salon.example>" {
		t.Errorf("%v\n%s", booked[2].Header.Map(), off[2].Text)
	}

	type event struct {
		Method, UID, Status, Start, End, Summary, Attendee string
		Sequence                                           int
	}
	const guests, hosts, first, second = "Haircut at Salon", "Haircut: " + awkward, "2027-03-02T15:", "2027-03-16T15:"
	for _, c := range []struct {
		message                       mailtest.Message
		method, status, hour, summary string
		sequence                      int
	}{
		{booked[2], "REQUEST", "CONFIRMED", first, guests, 0}, {moved[3], "REQUEST", "CONFIRMED", second, guests, 1}, {off[2], "CANCEL", "CANCELLED", second, guests, 2},
		{booked[0], "REQUEST", "CONFIRMED", first, hosts, 0}, {moved[0], "CANCEL", "CANCELLED", first, hosts, 1},
	} {
		var got []event
		testenv.Node(t, "read-ical.mjs", c.message.Calendar, &got)
		want := []event{{c.method, "pencil-" + b.ID + "@" + w.ID("salon"), c.status, c.hour + "00:00.000Z", c.hour + "45:00.000Z", c.summary, "mailto:" + c.message.To[0], c.sequence}}
		if diff := cmp.Diff(want, got); diff != "" || c.message.Method != c.method {
			t.Errorf("%s (method %q): %s", c.message.Subject, c.message.Method, diff)
		}
	}
}

func TestWhatWaitsForAnAnswer(t *testing.T) {
	w := start(t)
	w.door = model.DoorPage // Over USP, a move cannot wait for the host.
	ctx := t.Context()
	b := w.book("zoe", "visit", tuesday)
	if asked := w.expect("ana: Please answer", "hello: Please answer", "zoe: Requested"); asked[0].Calendar+asked[2].Calendar != "" || !strings.Contains(asked[0].Text, "SPAM Street") {
		t.Errorf("a request: %+v", asked)
	}
	counter := func(accept bool) {
		offer := w.did(w.desk().Propose(ctx, b.ID, change.Ask{Start: tuesday.Add(time.Hour)}, "An hour later")).Proposal
		w.expect("zoe: Another time proposed: Visit at Salon, Tue, Mar 2, 11:00 AM")
		w.did(w.guest("zoe").AnswerProposal(ctx, b.ID, offer.ID, schcp.ProposalResponse{Accept: accept, Message: "SPAM"}))
	}
	counter(false)
	w.expect("ana: Offer declined", "hello: Offer declined")
	counter(true)
	w.expect("ana: Booked", "hello: Booked", "zoe: Confirmed: Visit at Salon, Tue, Mar 2, 11:00 AM")
	w.did(w.guest("zoe").Move(ctx, b.ID, change.Ask{Start: tuesday.Add(4 * time.Hour)}, ""))
	w.expect("ana: Please answer", "hello: Please answer", "zoe: Move requested")
	w.did(w.desk().Decline(ctx, b.ID, ""))
	w.expect("zoe: Not moved")
	w.did(w.desk().Decline(ctx, w.book("max", "visit", tuesday.AddDate(0, 0, 1)).ID, ""))
	w.expect("ana: Please answer", "hello: Please answer", "max: Requested", "max: Declined")
}

func TestAWaitlistOfferIsSentOnlyWhileItLasts(t *testing.T) {
	w := start(t)
	b := w.book("zoe", "cut", tuesday)
	wish := waitlist.Ask{Service: "cut", Resource: "ana", Windows: []schcp.Window{{From: b.Start, To: b.End}}}
	for _, name := range []string{"max", "ida"} {
		_, err := w.guest(name).Join(t.Context(), wish, request(name+"@example.com", "cut", tuesday).Details)
		must(t, err)
	}
	w.expect("ana: Booked", "hello: Booked", "zoe: Confirmed")
	w.cancel(b)
	w.Pass(31 * time.Minute)
	w.expect("ana: Cancelled", "hello: Cancelled", "ida: A time came free", "zoe: Cancelled")
}

func TestAScriptCannotHaveAHostWriteToStrangers(t *testing.T) {
	for name, c := range map[string]struct {
		guest, network, address string
		most                    int
	}{
		"one mailbox": {"g%d", "n%d", "Vic.tim+%d@example.com", 12},
		"one guest":   {"g", "n%d", "v%d@example.com", 20},
		// The nine bookings past the network's allowance have a bound of their own.
		"one network": {"g%d", "n", "v%d@example.com", 40 + 9*4},
		"many of all": {"g%d", "n%d", "v%d@example.com", 90},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			w.Apply("salon", strings.NewReplacer("email:", "description:").Replace(salon))
			numbered := func(format string, i int) string { return strings.Replace(format, "%d", fmt.Sprint(i), 1) }
			for i := range 24 {
				caller := engine.Caller{Door: model.DoorUSP, Guest: numbered(c.guest, i), Address: numbered(c.network, i)}
				guest := w.Engine.Guest(w.Host("salon"), caller)
				b := w.did(guest.Confirm(t.Context(), request(numbered(c.address, i), "cut", tuesday)))
				w.did(guest.Move(t.Context(), b.ID, change.Ask{Start: tuesday.Add(time.Hour)}, ""))
				w.did(guest.Move(t.Context(), b.ID, change.Ask{Start: tuesday}, ""))
				w.cancel(b)
			}
			if queued, err := w.Store.QueuedMessages(t.Context()); err != nil || int(queued) != c.most {
				t.Errorf("%d of 96 messages are queued, want %d: %v", queued, c.most, err)
			}
		})
	}
}

func TestAnAddressIsOneMailbox(t *testing.T) {
	w := start(t)
	w.did(w.guest("zoe").Confirm(t.Context(), request("SPAM<victim@example.com>", "cut", tuesday)))
	w.expect("ana: Booked", "hello: Booked")
}

func TestAPersonIsAskedToSign(t *testing.T) {
	w := start(t)
	w.Apply("me", `
name: Me
kind: person
owner: urn:ietf:params:oauth:jwk-thumbprint:sha-256:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
timezone: UTC
email: me@salon.example
hours: {tue: 09:00-18:00}
policies: {retention: P30D}
services: [{id: talk, duration: 1h}]
`)
	walkin := engine.Walkin{Ask: booking.Ask{Service: "talk", Start: tuesday}, Details: model.Details{Contact: schcp.Guest{Name: "Max"}}}
	w.did(w.Engine.Desk(w.Host("me")).Book(t.Context(), walkin))
	if text := w.expect("me: Please answer")[0].Text; !strings.Contains(text, "key app") {
		t.Error(text)
	}
}

func TestACancellationIsSentThoughNothingMayBeKept(t *testing.T) {
	w := start(t)
	w.Apply("salon", strings.Replace(salon, "P30D", "P0D", 1))
	b := w.book("zoe", "cut", tuesday)
	w.expect("ana: Booked", "hello: Booked", "zoe: Confirmed")
	w.did(w.desk().Cancel(t.Context(), b.ID, ""))
	w.Sweep()
	w.expect("ana: Cancelled", "hello: Cancelled", "zoe: Cancelled")
	w.Pass(time.Second)
	if _, err := w.desk().Booking(t.Context(), b.ID); err == nil {
		t.Error("the booking outlives its messages")
	}
}

func TestAChangeOfStaffIsNamedThoughTheGuestHadNoChoice(t *testing.T) {
	w := start(t)
	w.Apply("salon", strings.NewReplacer(", selectable: true", "", "{id: ben,", "{id: ben, name: Ben,").Replace(salon))
	withAnyone := request("zoe@example.com", "cut", tuesday)
	withAnyone.Ask.Resource = ""
	b := w.did(w.guest("zoe").Confirm(t.Context(), withAnyone))
	w.expect("ana: Booked", "hello: Booked", "zoe: Confirmed")
	w.did(w.desk().Propose(t.Context(), b.ID, change.Ask{Assign: "ben"}, ""))
	for _, m := range w.expect("ana: No longer yours", "ben: Changed", "hello: Changed", "zoe: Changed")[1:] {
		if !strings.Contains(m.Text, "Now with: Ben") {
			t.Errorf("%s is not told what changed:\n%s", m.To, m.Text)
		}
	}
	w.did(w.desk().Propose(t.Context(), b.ID, change.Ask{Start: tuesday.Add(time.Hour), Assign: "ben"}, ""))
	if text := w.expect("ben: Changed", "hello: Changed", "zoe: Changed")[2].Text; strings.Contains(text, "Now with") {
		t.Errorf("a move in time alone says:\n%s", text)
	}
}

func TestTheHostHearsOnceWhoHasABookingInsteadOfWhom(t *testing.T) {
	w := start(t)
	w.Apply("salon", strings.Replace(salon, "{id: ben,", "{id: ben, name: Ben,", 1))
	b := w.did(w.guest("zoe").Confirm(t.Context(), request("zoe@example.com", "cut", tuesday)))
	w.expect("ana: Booked", "hello: Booked", "zoe: Confirmed")
	w.did(w.desk().Propose(t.Context(), b.ID, change.Ask{Assign: "ben"}, ""))
	text := w.expect("ana: No longer yours", "ben: Changed", "hello: Changed", "zoe: Changed")[2].Text
	if !strings.Contains(text, "With: Ben instead of ") || strings.Contains(text, "Now with") {
		t.Errorf("the host is told:\n%s", text)
	}
}
