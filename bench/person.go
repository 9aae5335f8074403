package main

import (
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// household is one person's folder. They have signed for each of their haircuts
// at the salon, and signed limits within which their agent may book at the clinic.
type household struct {
	folder string
	// own is their agent, under its standing mandate.
	own agent.Client
	// haircuts are in order of start.
	haircuts []haircut
	// Their `pencil me`, their browser and their assistant are each set once a row has needed it.
	keyApp    *process
	signedIn  *formtest.Browser
	assistant tools
}

type haircut struct {
	id, receiptFile string
	start           time.Time
}

func (h haircut) name() string { return h.id }

// person is a scene with its clinic and its household.
type person struct {
	visit
	*household
}

func asPerson(measure func(person) time.Duration) func(*scene) time.Duration {
	return func(s *scene) time.Duration {
		v := s.visit()
		if s.household == nil {
			s.household = v.seedHousehold()
		}
		return measure(person{v, s.household})
	}
}

var personalDetails = schcp.Guest{Name: "Sam Lee", Email: "sam@example.org"}

// me returns the origin of the person's key app, which it starts if need be.
func (p person) me() string {
	port := p.ports[1]
	if p.keyApp == nil {
		p.keyApp = launch(port, p.command("me", "--data", p.folder, "--listen", "127.0.0.1:"+port))
		p.later(p.keyApp.stop)
		// It listens before it is ready, and its first answer says that the token is written.
		p.browser().Open("http://localhost:" + port)
		// After a start it reads every booking again. This waits for as much.
		p.overHTTP()("list_bookings", map[string]string{})
	}
	return "http://localhost:" + port
}
