package model

import (
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Locale is the one in which the guest is written to.
func (d Details) Locale(def *host.Definition) locale.Locale { return def.Locale(d.Language, d.Region) }

// In returns the terms with the host's translations of their names and of the words on cancelling. They are only for showing.
func (t Terms) In(def *host.Definition, l locale.Locale) Terms {
	words := def.In(l)
	t.ServiceName = words.Booked(t.Service, t.Addons, t.ServiceName)
	t.ResourceName = words.ResourceNamed(t.ResourceName)
	t.Cancellation.Terms = words.Cancellation(t.Service, t.Cancellation.Terms)
	return t
}

// WhyOff tells the guest of a closed booking, in a sentence, why it will not happen.
func (b *Booking) WhyOff(l locale.Locale, hostName string) string {
	if b.Refusal.Why == WhyCounterTimeout {
		return l.T("%s offered another time, and it was not accepted in time.", hostName)
	}
	switch b.Refusal.Reason {
	case schcp.ReasonGuestCancelled:
		return l.T("You cancelled it.")
	case schcp.ReasonHostCancelled:
		return l.T("%s cancelled it.", hostName)
	case schcp.ReasonHostDeclined:
		return l.T("%s declined it.", hostName)
	case schcp.ReasonHostTimeout:
		return l.T("%s did not answer in time.", hostName)
	case ReasonPaymentExpired:
		return l.T("It was not paid for in time.")
	case schcp.ReasonNotReconfirmed:
		return l.T("You did not reconfirm it in time.")
	default:
		return l.T("Not everyone who had to say yes did so.")
	}
}
