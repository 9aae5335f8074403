package schcp_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestSignedSeatsInAMovedClassAreEachMailedOnce(t *testing.T) {
	w := newWorld(t, shop+`
email: desk@example.org
policies: {retention: P30D, reminder: never}
services: [{id: yoga, name: Yoga, duration: 1h, seats: 5}]
`)
	smtp := mailtest.New(t, mailtest.Config{})
	must.OK(t, w.Mail.Save(ctx, mail.Settings{Server: smtp.Address, From: "pencil@mail.example"}))
	mailed := func() string {
		w.Drain()
		var all []string
		for _, m := range smtp.Take() {
			name, _, _ := strings.Cut(m.To[0], "@")
			heading, _, _ := strings.Cut(m.Subject, ":")
			all = append(all, name+": "+heading)
		}
		slices.Sort(all)
		return strings.Join(all, ", ")
	}
	seat := func(g *guest, name string) *agent.Booking {
		return g.bookWith(schcp.HoldRequest{Start: at(3, 10)}, schcp.ConfirmRequest{Guest: schcp.Guest{Name: name, Email: name + "@example.org"}})
	}
	yes, no := w.guest(), w.guest()
	kept, lost := seat(yes, "yes"), seat(no, "no")
	seat(w.guest(), "silent")
	mailed()

	must.Value(w.desk().ChangeSession(ctx, engine.SessionID{Service: "yoga", Start: at(3, 10)}, engine.SessionChange{To: at(3, 14)}))(t)
	equal(t, "after the move", mailed(), "desk: Class moved, no: Class moved, silent: Class moved, yes: Class moved")
	offer := *yes.read(kept).HostProposal()
	must.Value(yes.yesTo(offer).AcceptChange(ctx, offer))(t)
	equal(t, "after a yes", mailed(), "yes: Changed")
	must.Value(no.standing().DeclineChange(ctx, *no.read(lost).HostProposal(), ""))(t)
	equal(t, "after a no", mailed(), "desk: Cancelled, no: Cancelled")
	w.Pass(at(3, 11).Sub(w.Clock.Now()))
	equal(t, "after silence", mailed(), "desk: Cancelled, silent: Cancelled")
}
