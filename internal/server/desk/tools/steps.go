package tools

import (
	"context"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// result is what became of one of several bookings or classes.
type result struct {
	Step     deskapi.Step        `json:"step"`
	Outcome  deskapi.Outcome     `json:"outcome"`
	Says     string              `json:"says"`
	Session  *session            `json:"session,omitzero"`
	Bookings []summary           `json:"bookings,omitempty"`
	Free     []deskapi.Colleague `json:"free_colleagues,omitempty"`
}

// call is a guest whom the owner has to reach.
type call struct {
	BookingID string      `json:"booking_id"`
	When      string      `json:"when"`
	FromGuest schcp.Guest `json:"from_guest"`
	Why       string      `json:"why"`
}

func changeSeveral(ctx context.Context, d desk, in deskapi.Steps) (answer, error) {
	in.Message = typing.Text(in.Message)
	results, err := d.TakeSteps(ctx, in)
	return d.results(results, in.Preview), err
}

func coverAbsence(ctx context.Context, d desk, in deskapi.Absence) (answer, error) {
	in.Message, in.Label = typing.Text(in.Message), typing.Line(in.Label)
	results, err := d.Absent(ctx, in)
	return d.results(results, in.Preview), err
}

func (d desk) results(all deskapi.Results, preview bool) (out answer) {
	if all.TimeOff != nil {
		out = d.blocked(*all.TimeOff)
	}
	for _, r := range all.Results {
		one := result{Step: r.Step, Outcome: r.Outcome, Says: strings.Join(slices.Concat([]string{r.Text}, r.Notes), " "), Bookings: d.summaries(r.Bookings), Free: r.Free}
		if r.Session != nil {
			one.Session = new(d.session(*r.Session))
		}
		out.Results = append(out.Results, one)
	}
	for _, c := range all.ToPhone {
		out.ToPhone = append(out.ToPhone, call{c.BookingID, c.Words(d.Host.Timezone), c.Guest, c.Why})
	}
	out.Next = "Tell the owner what became of each, and give them everyone under to_phone, and any withdrawn offer whose guest was not told, with their numbers."
	if preview {
		out.Next = "Nothing is changed yet. Tell the owner what would happen to each and whom they would have to phone. " +
			"On their word call again without preview, with each result's step, so that what they heard is what happens."
	}
	return out
}
