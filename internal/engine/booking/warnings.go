package booking

import (
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Blocked lists the deal's resources on which time off or an outside event lies.
func (b Board) Blocked(deal model.Deal) (ids []string) {
	for i, use := range deal.Uses {
		if !slices.Contains(ids, use.Resource) && b.Calendar.Blocked(deal.Uses[i:i+1]) {
			ids = append(ids, use.Resource)
		}
	}
	return ids
}

// OffDuty lists the deal's resources whose hours do not cover it.
func (b Board) OffDuty(deal model.Deal) []string {
	return b.Calendar.OffDuty(b.Def, deal.Service, deal.Span(), deal.Resources())
}

// ReasonOffDuty is the reason with which StaffAtWork refuses.
const ReasonOffDuty schcp.Reason = "off_duty"

// StaffAtWork refuses a deal that takes one of the staff outside their hours.
func (b Board) StaffAtWork(deal model.Deal) error {
	for _, id := range b.OffDuty(deal) {
		if r := b.Def.Resource(id); r != nil && r.Type == host.Staff {
			return schcp.Refuse(schcp.CodeConflict, ReasonOffDuty, "nothing is booked yet: it would go to %s, who is not at work for all of that time", r.Name)
		}
	}
	return nil
}

// PastCap says which cap or pacing a deal exceeds, or returns "". The owners' time does not count.
func (b Board) PastCap(deal model.Deal, owners []string) string {
	if service := b.Def.Service(deal.Service); service == nil || !service.Capped() {
		return ""
	}
	request := Again(b.Def, deal, deal.Start)
	request.Keep, request.Ignore, request.OutsideHours = deal.Resources(), owners, true
	_, capped := b.Calendar.Fit(b.Def, request, timeline.Of(b.Now))
	request.PastCaps = true
	if _, err := b.Calendar.Fit(b.Def, request, timeline.Of(b.Now)); capped == nil || err != nil {
		return ""
	}
	return Unavailable(capped).Detail
}
