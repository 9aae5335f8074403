// Package role has the roles at a desk. They form a ladder: each may do all that those below it may.
package role

import (
	"slices"

	"github.com/pencil-scheduling/pencil/schcp"
)

// Role says what a user of a desk may do.
type Role string

// The roles.
const (
	// Staff see and change only their own column, hours and calendar.
	Staff Role = "staff"
	// FrontDesk runs the day for everyone, and changes no settings.
	FrontDesk Role = "front_desk"
	// Manager also changes the settings, takes data in and out, and runs the team below them.
	Manager Role = "manager"
	// Owner also has the host file, and all by which data or mail leaves the desk.
	Owner Role = "owner"
)

// All lists the roles from the lowest to the highest.
var All = []Role{Staff, FrontDesk, Manager, Owner}

var labels = map[Role]string{Staff: "Staff", FrontDesk: "Front desk", Manager: "Manager", Owner: "Owner"}

// Label is the role's name for people.
func (r Role) Label() string { return labels[r] }

// Known reports whether r is one of the roles.
func (r Role) Known() bool { return slices.Contains(All, r) }

// Includes reports whether r may do what is open to least. What names no role is open to nobody.
func (r Role) Includes(least Role) bool {
	return least.Known() && slices.Index(All, r) >= slices.Index(All, least)
}

var holders = map[Role]string{
	Staff: "someone who is signed in", FrontDesk: "the front desk, a manager or an owner", Manager: "a manager or an owner", Owner: "an owner",
}

// Require refuses unless r includes least.
func (r Role) Require(least Role) error {
	if r.Includes(least) {
		return nil
	}
	if !least.Known() {
		return schcp.Refuse(schcp.CodeNotPermitted, "", "this names no role that may use it, so nobody may")
	}
	return schcp.Refuse(schcp.CodeNotPermitted, "", "your role does not allow this; it is for %s", holders[least])
}

// Manages reports whether r may give another role, and change or remove those who have it.
func (r Role) Manages(other Role) bool {
	return r == Owner || r == Manager && FrontDesk.Includes(other)
}
