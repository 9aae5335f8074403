package model

import "github.com/pencil-scheduling/pencil/schcp"

// WhyOff tells its guest why a closed booking will not happen.
func (b *Booking) WhyOff(hostName string) string {
	switch b.Refusal.Reason {
	case schcp.ReasonGuestCancelled:
		return "you cancelled it"
	case schcp.ReasonHostCancelled:
		return hostName + " cancelled it"
	case schcp.ReasonHostDeclined:
		return hostName + " declined it"
	case ReasonPaymentExpired:
		return "it was not paid for in time"
	case schcp.ReasonNotReconfirmed:
		return "you did not reconfirm it in time"
	default:
		return b.Refusal.Detail
	}
}
