package booking

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// WithAdmission returns the deal as it was admitted. Past an allowance its terms
// say that the host must approve it.
func WithAdmission(deal model.Deal, admission model.Admission) model.Deal {
	deal.Admission = admission
	if admission == model.PastAllowance {
		deal.Confirmation = schcp.ConfirmationHostApproval
	}
	return deal
}

// OnlyPastAllowance reports whether nothing but an allowance makes a deal wait for the host.
func OnlyPastAllowance(def *host.Definition, door model.Door, deal model.Deal) bool {
	service := def.Service(deal.Service)
	return deal.Admission == model.PastAllowance && def.Kind == host.Business &&
		service != nil && Confirmation(door, service) == schcp.ConfirmationInstant
}

// ConfirmsByMail reports whether a link in the guest's e-mail may stand in for the
// host's approval. Once the host has offered another time, the guest must answer that.
func ConfirmsByMail(def *host.Definition, b *model.Booking) bool {
	return b.Door == model.DoorPage && b.WaitsPastAllowance() && b.Proposal == nil && OnlyPastAllowance(def, b.Door, b.Deal)
}

// ConfirmByMail confirms a booking whose guest has opened the link in their e-mail.
// It still counts against its source, since anyone can make many mailboxes.
func ConfirmByMail(def *host.Definition, b *model.Booking, now time.Time) {
	if ConfirmsByMail(def, b) {
		Accept(b, Yes(schcp.ByHost, now))
		UpdateStatus(b, now)
	}
}
