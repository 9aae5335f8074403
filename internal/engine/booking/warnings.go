package booking

import (
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// Blocked lists the deal's resources on which time off or an outside event lies.
func (b Board) Blocked(deal model.Deal) (ids []string) {
	for i, use := range deal.Uses {
		if b.Calendar.Blocked(deal.Uses[i : i+1]) {
			ids = append(ids, use.Resource)
		}
	}
	return ids
}

// OffDuty lists the deal's resources whose hours do not cover it.
func (b Board) OffDuty(deal model.Deal) []string {
	return availability.OffDuty(b.Def, deal.Service, deal.Span(), deal.Resources())
}
