package tools

import (
	"context"
	"time"
)

type numbersInput struct {
	From string `json:"from,omitzero" jsonschema:"the first day, like 2027-03-01; by default the period has 30 days"`
	To   string `json:"to,omitzero" jsonschema:"the last day, like 2027-03-31; today by default"`
}

func showNumbers(ctx context.Context, d desk, in numbersInput) (answer, error) {
	n, err := d.Numbers(ctx, in.From, in.To, time.Monday)
	out := answer{Numbers: &n}
	if n.CompleteFrom != "" {
		out.Next = "Erased bookings are not counted. Tell the owner that the days before " + n.CompleteFrom + " may be incomplete."
	}
	return out, err
}
