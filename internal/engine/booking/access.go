// Package booking holds the rules for holds and bookings, as pure transitions:
// each takes the record and the time, and changes the record or refuses.
package booking

import (
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// OpenTo reports whether a door may offer a service. Only a mandate shows who is asking and what
// they signed, so USP and the page offer no service that depends on either. The page can tell a
// returning guest by their mailbox.
func OpenTo(door model.Door, def *host.Definition, service *host.Service) bool {
	return door == model.DoorSchCP || door == model.DoorDesk ||
		def.Kind == host.Business && service.Access == host.AccessPublic &&
			service.ClosedMandate == host.ClosedNever && (service.Eligibility == host.Anyone || door == model.DoorPage || door == model.DoorImport)
}

// Offered lists the services that are OpenTo a door, but for those that are unlisted there.
func Offered(door model.Door, def *host.Definition) []*host.Service {
	return slices.DeleteFunc(slices.Clone(def.Services), func(s *host.Service) bool {
		return !OpenTo(door, def, s) || s.Unlisted && door != model.DoorDesk
	})
}

// OfferedService returns the service with an id if it is OpenTo a door, listed or not, and otherwise nil.
func OfferedService(door model.Door, def *host.Definition, id string) *host.Service {
	if s := def.Service(id); s != nil && OpenTo(door, def, s) {
		return s
	}
	return nil
}

// VisibleService finds the service that a guest asks about, if they may see its time.
// A private calendar gives strangers the same refusal whether or not the service exists.
func VisibleService(def *host.Definition, serviceID string, who model.Requester) (*host.Service, error) {
	service := def.Service(serviceID)
	access := def.Policies.Access
	if service != nil {
		access = service.Access
	}
	switch {
	case who.Door == model.DoorSchCP && access == host.AccessContacts && !def.Knows(who.Guest):
		return nil, schcp.Refuse(schcp.CodeNotPermitted, schcp.ReasonNotAContact, "%s shows and gives this time only to its contacts", def.Name).
			WithRemedy(schcp.RemedyAskPerson, "ask to be added as a contact, and send a mandate to show who is asking")
	case service == nil || !OpenTo(who.Door, def, service):
		return nil, Invalid("service", "%s has no such service", def.Name)
	}
	return service, nil
}

// ShowsTakenTime reports whether a guest may list taken starts with the free ones.
// On a person's calendar the difference would show when they are busy.
func ShowsTakenTime(def *host.Definition) bool { return def.Kind != host.Person }

// CheckEligible refuses a newcomer a service that is for returning guests.
func CheckEligible(def *host.Definition, service *host.Service, who model.Requester) error {
	isNew := who.Unproven && who.Door != model.DoorImport
	if who.Door == model.DoorPage {
		isNew = who.Mailbox == ""
	}
	if service.Eligibility == host.Returning && isNew {
		return schcp.Refuse(schcp.CodeNotPermitted, schcp.ReasonNotEligible, "%s is only for guests who have kept an appointment at %s", service.Name, def.Name).
			WithRemedy(schcp.RemedySearchAgain, "book a service that is open to new guests")
	}
	return nil
}

// CheckMailbox refuses an e-mail address other than the one by which a guest showed that they are returning.
func CheckMailbox(who model.Requester, contact schcp.Guest) error {
	if who.Mailbox != "" && !strings.EqualFold(contact.Email, who.Mailbox) {
		return Invalid("email", "this can be booked only under the e-mail address that you confirmed, %s", who.Mailbox)
	}
	return nil
}

// KeptUnder reports whether a booking, from any door, is a visit that was kept under an e-mail address.
func KeptUnder(b *model.Booking, address string, now time.Time) bool {
	return b.Kept(now) && address != "" && (strings.EqualFold(b.Contact.Email, address) || strings.EqualFold(b.BookedFor().Email, address))
}

// Invalid refuses a request for the fault of one of its fields.
func Invalid(field, format string, args ...any) *schcp.Refusal {
	return typing.Invalid(field, format, args...)
}

// WrongState refuses what a record's status does not allow.
func WrongState(format string, args ...any) *schcp.Refusal {
	return schcp.Refuse(schcp.CodeConflict, schcp.ReasonInvalidState, format, args...)
}

// MandateSpent refuses a booking beyond a mandate's max_bookings.
func MandateSpent(limits schcp.Constraints) *schcp.Refusal {
	reason := schcp.ReasonMaxBookings
	if limits.SharedLimit {
		reason = schcp.ReasonSharedLimitReached
	}
	return schcp.Refuse(schcp.CodeOutsideMandate, reason, "the mandate's limit of %d bookings has been reached", limits.MaxBookings).
		WithRemedy(schcp.RemedyAskPerson, "cancel one of them, or ask the person to sign for more")
}
