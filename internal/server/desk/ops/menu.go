package ops

import (
	"cmp"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/schcp"
)

// MenuLine describes a service.
func MenuLine(s *host.Service) deskapi.Service {
	line := deskapi.Service{
		Named: schcp.Named{ID: s.ID, Name: s.Name}, Price: amount(s, usualAmount(s)), Seats: s.Seats, Unlisted: s.Unlisted,
		Questions: each(s.Questions, question), Timetable: each(s.Timetable, class),
		Addons: each(s.Addons, func(a host.Addon) deskapi.Option {
			return deskapi.Option{Named: schcp.Named{ID: a.ID, Name: a.Name}, Duration: schcp.Duration(a.Length), Price: amount(s, a.Amount)}
		}),
	}
	if !s.Length.Open {
		line.Duration = schcp.Duration(s.Length.Default)
	}
	if len(s.Levels) > 0 {
		line.Levels = each(s.Needs[s.LevelNeed].AnyOf, func(r *host.Resource) deskapi.Option {
			level := s.Levels[r]
			return deskapi.Option{
				Named: schcp.Named{ID: r.ID, Name: r.Name}, Duration: cmp.Or(schcp.Duration(level.Length), line.Duration), Price: amount(s, usualAmount(s)+level.Extra),
			}
		})
	}
	return line
}

func usualAmount(s *host.Service) int64 {
	if s.Price == nil {
		return 0
	}
	return s.Price.Amount
}

// amount is nil for a service that states no price.
func amount(s *host.Service, minor int64) *schcp.Money {
	if s.Price == nil {
		return nil
	}
	return &schcp.Money{Minor: minor, Currency: s.Price.Currency}
}

func question(q host.Question) deskapi.ServiceQuestion {
	return deskapi.ServiceQuestion{ID: q.ID, Label: q.Label, Type: q.Type, Options: q.Options, Required: q.Required}
}

func class(c host.Class) deskapi.Class {
	line := deskapi.Class{
		Day: strings.ToLower(c.Day.String()[:3]), At: time.Time{}.Add(c.At).Format("15:04"),
		With: each(c.With, func(r *host.Resource) string { return r.ID }),
	}
	line.From, line.Until = c.Bounds()
	return line
}

// ownPrice reads the price that the desk gives a booking. It is nil for no text.
func (d *Desk) ownPrice(text string) (*schcp.Money, error) {
	if text == "" {
		return nil, nil
	}
	price, err := d.Host.ParseAmount(text)
	if err != nil {
		return nil, booking.Invalid("price", "price: %v", err)
	}
	return &price, nil
}
