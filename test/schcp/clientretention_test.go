package schcp_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const asking = shop + "policies: {retention: P2D}\nservices: [{id: cut, name: Cut, duration: 1h, questions: [{id: health, label: Anything to know?}]}]"

func (w world) wantKept(want bool, when string, texts ...string) {
	w.t.Helper()
	w.Sweep()
	files := w.everyFile()
	for _, text := range texts {
		equal(w.t, text+" is kept "+when, traces(w.t, text, files...), want)
	}
}

// noteOnClient gives a booking's client private notes, and returns the client's id.
func (w world) noteOnClient(bookingID, notes string) string {
	id := must.Value(w.desk().Booking(ctx, bookingID))(w.t).Client.ID
	must.OK(w.t, w.desk().EditClient(ctx, id, 0, func(c *model.Client) error {
		c.Notes = notes
		return nil
	}))
	return id
}

func TestAClientGoesWithTheirLastBooking(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		w := worldOn(t, s, asking)
		g := w.guest()
		first := g.bookWith(schcp.HoldRequest{Start: at(0, 10)}, schcp.ConfirmRequest{Guest: sam, Notes: "Bring marzipan", Replies: map[string]string{"health": "Psoriasis"}})
		g.bookWith(schcp.HoldRequest{Start: at(1, 10)}, schcp.ConfirmRequest{Guest: sam, Replies: map[string]string{"health": "Vertigo"}})
		must.Value(w.desk().Correct(ctx, first.ID, engine.Correction{Edit: func(given *model.Given) error {
			given.Notes = "Bring nougat"
			return nil
		}}))(t)
		id := w.noteOnClient(first.ID, "Prefers oolong")
		keys := must.Value(w.desk().Client(ctx, id))(t).Keys
		imported := engine.ClientDetails{Contact: schcp.Guest{Name: "Kim Thistlewood", Phone: "416 555 0177"}, Notes: "Owns a dachshund"}
		must.Value(w.desk().ImportClientList(ctx, engine.ImportJob{ID: "imp_list"}, []engine.ClientDetails{imported}))(t)
		importEnds := s.Clock.Now().Add(2 * day)

		s.Clock.Set(importEnds.Add(-time.Second))
		w.wantKept(true, "at first", "Thistlewood", "dachshund", "Psoriasis", "nougat")
		s.Clock.Set(importEnds)
		w.wantKept(false, "once the retention has run from the import", "Thistlewood", "dachshund")

		s.Clock.Set(at(3, 11).Add(-time.Second))
		w.wantKept(false, "after its own booking", "Psoriasis", "marzipan", "nougat")
		w.wantKept(true, "while a booking is", "oolong", "Vertigo", keys[0])
		equal(t, "bookings in the history", len(must.Value(w.desk().Client(ctx, id))(t).Bookings), 1)
		s.Clock.Advance(time.Second)
		w.wantKept(false, "after the last booking", "oolong", "Vertigo", "Quillfeather", sam.Email, g.principal(), id, keys[0])
	})
}

func TestAClientIsErasedOnRequest(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		w := worldOn(t, s, asking)
		g := w.guest()
		past := g.bookWith(schcp.HoldRequest{Start: at(0, 10)}, schcp.ConfirmRequest{Guest: sam, Replies: map[string]string{"health": "Psoriasis"}})
		coming := g.bookWith(schcp.HoldRequest{Start: at(1, 10)}, schcp.ConfirmRequest{Guest: sam})
		w.guest().bookWith(schcp.HoldRequest{Start: at(1, 12)}, schcp.ConfirmRequest{Guest: schcp.Guest{Name: "Kim Thistlewood"}})
		must.Value(g.standing().JoinWaitlist(ctx, schcp.WaitlistRequest{Service: "cut", From: at(1, 12), To: at(1, 13)}))(t)
		id := w.noteOnClient(past.ID, "Prefers oolong")
		s.Clock.Set(at(0, 12))

		must.OK(t, w.desk().ConfirmClient(ctx, id, []string{past.ID, coming.ID}))
		_, entries, errExport := w.desk().ExportClient(ctx, id)
		must.OK(t, errExport)
		equal(t, "places on the waitlist in the export", len(entries), 1)

		err := fails(w.desk().EraseClient(ctx, id))
		equal(t, "refused for the booking to come", err != nil && strings.Contains(err.Error(), "1 booking to come"), true)
		must.Value(w.desk().Cancel(ctx, coming.ID, ""))(t)
		equal(t, "bookings erased", must.Value(w.desk().EraseClient(ctx, id))(t), 2)
		w.wantKept(false, "after the request", "Quillfeather", sam.Email, "Psoriasis", "oolong", g.principal())
		w.wantKept(true, "of another client", "Thistlewood")
	})
}
