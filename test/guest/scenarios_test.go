// Package guest_test runs one table of a guest's errands through the terminal and the
// assistant's tools, at a host of each protocol. All four must give the same results.
package guest_test

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/internal/testkit/metest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const salonFile = `
name: Salon
timezone: UTC
currency: CAD
hours: {mon-sun: "09:00-18:00"}
policies: {retention: P30D}
services:
  - {id: cut, name: Haircut, duration: 1h, price: "50.00"}
  - {id: colour, name: Colour, duration: 1h, policies: {confirmation: host_approval}}
`

func TestMain(m *testing.M) {
	person.WorkFactor = 4
	os.Exit(m.Run())
}

// The clock starts on Monday 1 March 2027, and every time here is on that Friday.
var scenarios = map[string]func(*run){
	"a yes books": func(r *run) {
		r.want("asked", r.book("cut", "10:00", yes))
		r.wantBookings("confirmed 10:00")
	},
	"a no books nothing, and frees the time": func(r *run) {
		r.want("asked", r.book("cut", "10:00", no))
		r.wantBookings()
		r.wantFree("10:00")
	},
	"booking again asks nothing, and books nothing twice": func(r *run) {
		r.book("cut", "10:00", yes)
		r.want("not asked", r.book("cut", "10:00", yes))
		r.wantBookings("confirmed 10:00")
	},
	"a time that is taken is refused with the nearest": func(r *run) {
		r.bookAtDesk("10:00")
		r.want("refused, with other times", r.book("cut", "10:00", yes))
		r.wantListed()
	},
	"a time that has passed is refused": func(r *run) {
		r.Pass(5 * 24 * time.Hour)
		r.want("refused", r.book("cut", "10:00", yes))
		r.wantBookings()
	},
	"a clash with a booking elsewhere is shown": func(r *run) {
		elsewhere := *r
		elsewhere.salon = r.Apply("barber", salonFile)
		elsewhere.book("cut", "10:00", yes)
		r.want("asked, with a clash", r.book("cut", "10:00", no))
		r.want("asked", r.book("cut", "12:00", yes))
		r.want("asked, with a clash", r.move("10:00", no))
		r.wantAtHost("confirmed 12:00")
	},
	"a host that approves each booking": func(r *run) {
		r.book("colour", "10:00", yes)
		r.wantBookings("pending_host 10:00")
		must.Get(r.desk().Approve(r.t.Context(), r.lastID(), engine.Approval{}))
		r.wantBookings("confirmed 10:00")
	},
	"a move": func(r *run) {
		r.book("cut", "10:00", yes)
		r.want("asked", r.move("14:00", yes))
		r.want("not asked", r.move("14:00", yes))
		r.wantBookings("confirmed 14:00")
		r.wantFree("10:00")
	},
	"a no to a move leaves the booking, and frees the new time": func(r *run) {
		r.book("cut", "10:00", yes)
		r.want("asked", r.move("14:00", no))
		r.wantBookings("confirmed 10:00")
		r.wantFree("14:00")
	},
	"a move to a time that is taken": func(r *run) {
		r.book("cut", "10:00", yes)
		r.bookAtDesk("14:00")
		r.want("refused, with other times", r.move("14:00", yes))
		r.wantListed("confirmed 10:00")
	},
	"a cancellation": func(r *run) {
		r.book("cut", "10:00", yes)
		r.want("asked", r.cancel(no))
		r.wantBookings("confirmed 10:00")
		r.want("asked", r.cancel(yes))
		r.want("not asked", r.cancel(yes))
		r.want("refused", r.move("14:00", yes))
		r.wantBookings("cancelled 10:00")
	},
	"the host cancels": func(r *run) {
		r.book("cut", "10:00", yes)
		must.Get(r.desk().Cancel(r.t.Context(), r.lastID(), "Ill."))
		r.wantBookings("cancelled 10:00")
	},
	"a yes that outlasts its hold books the time if it is still free": func(r *run) {
		r.book("cut", "10:00", yesAfter(func() { r.Pass(time.Hour) }))
		r.wantBookings("confirmed 10:00")
	},
	"a yes that outlasts its hold books nothing if the time has gone": func(r *run) {
		r.book("cut", "10:00", yesAfter(func() {
			r.Pass(time.Hour)
			r.bookAtDesk("10:00")
		}))
		r.wantAtHost("confirmed 10:00")
		r.wantListed()
	},
	"a yes outlives a silent host and a restart": func(r *run) {
		for _, step := range []struct {
			do   func(answer)
			want string
		}{
			{func(a answer) { r.book("cut", "10:00", a) }, "confirmed 10:00"},
			{func(a answer) { r.move("14:00", a) }, "confirmed 14:00"},
			{func(a answer) { r.cancel(a) }, "cancelled 14:00"},
		} {
			step.do(yesAfter(r.Stop))
			r.noor.Restart()
			r.Start()
			// The running agent finishes it, whichever door it was begun at.
			must.Do(r.noor.Guest.CatchUp(r.t.Context()))
			r.wantAtHost(step.want)
			r.wantListed(step.want)
		}
	},
	"a silent host's bookings are listed as last seen": func(r *run) {
		r.book("cut", "10:00", yes)
		r.Stop()
		r.wantListed("confirmed 10:00")
		r.want("refused", r.cancel(yes))
	},
}

func TestEveryDoorAndProtocolGivesTheSameResults(t *testing.T) {
	doors := map[string]door{"terminal": terminalDoor{}, "tools": toolsDoor{}}
	protocols := map[string]string{"SchCP": salonFile, "USP": salonFile + "usp: {only: true}\n"}
	for name, scenario := range scenarios {
		for doorName, door := range doors {
			for protocol, file := range protocols {
				t.Run(name+"/"+doorName+"/"+protocol, func(t *testing.T) {
					t.Parallel()
					r := &run{Site: sitetest.New(t), t: t, door: door}
					r.salon = r.Apply("salon", file)
					r.noor = metest.New(t, me.Options{Now: r.Clock.Now, Running: r.Clock.Running, Client: agent.Client{Attempts: 1}})
					r.noor.SetUp(schcp.Guest{Name: "Noor Haddad", Email: "noor@example.org"})
					scenario(r)
				})
			}
		}
	}
}

// answer is what the person does when they are asked.
type answer struct {
	yes   bool
	first func()
}

var yes, no = yesAfter(func() {}), answer{first: func() {}}

func yesAfter(first func()) answer { return answer{true, first} }

// outcome is what a person met, in words that no door has.
type outcome struct{ refused, otherTimes, asked, clash bool }

func (o outcome) String() string {
	switch {
	case o.asked && o.clash:
		return "asked, with a clash"
	case o.asked:
		return "asked"
	case o.otherTimes:
		return "refused, with other times"
	case o.refused:
		return "refused"
	}
	return "not asked"
}

// door is one way in. List gives each booking as its status and time.
type door interface {
	book(r *run, service, when string, a answer) outcome
	move(r *run, id, when string, a answer) outcome
	cancel(r *run, id string, a answer) outcome
	list(r *run) []string
}

type run struct {
	*sitetest.Site
	t     *testing.T
	door  door
	noor  *metest.Person
	salon string
}

const friday = "2027-03-05 "

func (r *run) book(service, at string, a answer) outcome {
	return r.door.book(r, service, friday+at, a)
}
func (r *run) move(to string, a answer) outcome { return r.door.move(r, r.lastID(), to, a) }
func (r *run) cancel(a answer) outcome          { return r.door.cancel(r, r.lastID(), a) }

// lastID is that of Noor's booking at the salon.
func (r *run) lastID() string {
	entries := must.Get(r.noor.Owner.Entries(r.t.Context()))
	return entries[slices.IndexFunc(entries, func(e person.Entry) bool { return e.Host == r.salon })].ID
}

func (r *run) desk() *engine.Desk { return r.Engine.Desk(r.Host("salon")) }

func (r *run) deskClient() deskapi.Client {
	token, _, err := account.New(r.Store, r.ID("salon"), r.Clock.Now).NewToken(r.t.Context(), account.Owner, "Test", false)
	must.Do(err)
	return deskapi.Client{URL: r.salon, Token: token}
}

func (r *run) bookAtDesk(at string) {
	r.t.Helper()
	_, err := r.deskClient().Book(r.t.Context(), deskapi.NewBooking{Service: "cut", Start: deskapi.Time(friday + at), Guest: schcp.Guest{Name: "Walk-in"}})
	must.OK(r.t, err)
}

// wantFree fails if a time is booked or still held.
func (r *run) wantFree(at string) {
	r.t.Helper()
	r.bookAtDesk(at)
}

func (r *run) want(want string, got outcome) {
	r.t.Helper()
	if got.String() != want {
		r.t.Fatalf("the person was %s, want %s", got, want)
	}
}

func (r *run) wantAtHost(want ...string) {
	r.t.Helper()
	var got []string
	for _, b := range must.Get(r.desk().Bookings(r.t.Context(), model.Filter{Limit: 10})) {
		got = append(got, brief(string(b.Status), b.Start))
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("the host has %q, want %q", got, want)
	}
}

func (r *run) wantListed(want ...string) {
	r.t.Helper()
	if got := r.door.list(r); !slices.Equal(got, want) {
		r.t.Fatalf("the door lists %q, want %q", got, want)
	}
}

// wantBookings compares the host's record and the door's list, and that nothing is left in the inbox.
func (r *run) wantBookings(want ...string) {
	r.t.Helper()
	r.wantAtHost(want...)
	r.wantListed(want...)
	if waiting := must.Get(r.noor.Owner.Waiting(r.t.Context())); len(waiting) > 0 {
		r.t.Fatalf("%q still waits for the person", waiting[0].Title)
	}
}

func brief(status string, start time.Time) string { return status + " " + start.UTC().Format("15:04") }
