package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/schcp"
)

type limitsArguments struct {
	Hosts    []string `json:"hosts" jsonschema:"The businesses' names or web addresses."`
	Services []string `json:"services,omitzero" jsonschema:"Only these services, by name or id. Leave out for any."`
	RangeArguments
	MaxBookings int    `json:"max_bookings,omitzero" jsonschema:"How many bookings at most. Default: 1."`
	MaxPrice    string `json:"max_price,omitzero" jsonschema:"The highest total for one booking, like 60.00 CAD."`
	MayCancel   bool   `json:"may_cancel,omitzero" jsonschema:"Also cancel without asking. Only if the user said so."`
}

func (s *session) requestLimits(ctx context.Context, in limitsArguments) (*report, error) {
	const mostHosts = 20
	if len(in.Hosts) > mostHosts || in.MaxBookings < 0 {
		return nil, fmt.Errorf("limits name up to %d hosts, and at least one booking", mostHosts)
	}
	if err := s.MayHold(); err != nil {
		return nil, err
	}
	hosts := make([]*guest.Host, len(in.Hosts))
	if err := cmp.Or(guest.Each(in.Hosts, func(i int, typed string) (err error) {
		hosts[i], err = s.lookForSigned(ctx, typed)
		return err
	})...); err != nil {
		return nil, err
	}
	limits, err := s.limitsOf(in, hosts)
	if err != nil {
		return nil, err
	}
	e, err := s.AskForLimits(ctx, limits)
	if err != nil {
		return nil, err
	}
	out := s.reportUnbooked(e)
	for _, host := range hosts {
		if host.Policies.ClosedMandate == schcp.ClosedMandateAlways {
			out.Summary += " " + schcp.Quoted(host.Host.Name) + " wants the user's signature on each offer, so limits will not spare them that."
		}
	}
	return out, nil
}

func (s *session) limitsOf(in limitsArguments, hosts []*guest.Host) (limits schcp.Constraints, err error) {
	limits = schcp.Constraints{Actions: []schcp.Action{schcp.ActionBook}, MaxBookings: max(in.MaxBookings, 1)}
	if in.MayCancel {
		limits.Actions = append(limits.Actions, schcp.ActionCancel)
	}
	period, err := s.period(in.RangeArguments, Daily{}, hosts[0].Zone)
	if err == nil {
		period, err = unbroken(period)
	}
	if err != nil {
		return limits, err
	}
	limits.Window = &schcp.Window{From: period.From, To: period.To}
	var currencies []string
	for _, host := range hosts {
		limits.Hosts = append(limits.Hosts, host.URL)
		for _, service := range host.Services {
			if service.Price != nil && !slices.Contains(currencies, service.Price.Currency) {
				currencies = append(currencies, service.Price.Currency)
			}
		}
	}
	for _, typed := range in.Services {
		var errs []error
		for _, host := range hosts {
			if service, err := host.FindService(typed); err != nil {
				errs = append(errs, err)
			} else if !slices.Contains(limits.Services, service.ID) {
				limits.Services = append(limits.Services, service.ID)
			}
		}
		if len(errs) == len(hosts) {
			return limits, errors.Join(errs...)
		}
	}
	if in.MaxPrice != "" {
		// Several currencies, or none, make no code, so the model must name one.
		most, err := guest.Price(in.MaxPrice, strings.Join(currencies, " "))
		if err != nil {
			return limits, err
		}
		limits.MaxPrice = &most
	}
	return limits, nil
}
