package assistant

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// statusMixed is a batch's status when its bookings do not all have the same.
const statusMixed = "mixed"

// reportErrands reports on the errands of one call or one batch.
func (s *session) reportErrands(ctx context.Context, errands []*guest.Errand) (*report, error) {
	parts := make([]*report, len(errands))
	for i, e := range errands {
		var err error
		if parts[i], err = s.reportErrand(ctx, e); err != nil {
			return nil, err
		}
	}
	out := together(errands[0].Batch, parts)
	if total := sumOf(errands); len(errands) > 1 && out.Offer != nil && total != nil && errands[0].Kind == guest.KindBook {
		out.Price = fmt.Sprintf("%s for all %d", total, len(errands))
	}
	return out, nil
}

// sumOf is nil unless each errand has a price, in one currency.
func sumOf(errands []*guest.Errand) *schcp.Money {
	var sum schcp.Money
	for _, e := range errands {
		total := e.Offer.Terms.Total
		if total == nil || sum.Currency != "" && sum.Currency != total.Currency {
			return nil
		}
		sum = schcp.Money{Minor: sum.Minor + total.Minor, Currency: total.Currency}
	}
	return &sum
}

// together says once what the parts have in common.
func together(batchID string, parts []*report) *report {
	first := parts[0]
	if len(parts) == 1 {
		return first
	}
	out := &report{Next: first.Next}
	out.BatchID, out.Status, out.Summary = batchID, first.Status, first.Summary
	alike := func(member func(*report) string) bool {
		return !slices.ContainsFunc(parts, func(part *report) bool { return member(part) != member(first) })
	}
	if !alike(func(r *report) string { return r.Status + r.Summary }) {
		out.Summary, out.Next = "", "Tell the user how each stands."
	}
	if !alike(func(r *report) string { return r.Status }) {
		out.Status, out.Summary = statusMixed, "These do NOT all stand alike: see each one's status."
	}
	for _, part := range parts {
		for _, line := range part.Differences {
			if !slices.Contains(out.Differences, line) {
				out.Differences = append(out.Differences, line)
			}
		}
		if part.Forward != nil || part.ToAsk != nil {
			out.Next = "Tell the user how each stands. The others on them have NOT been told: get_booking with each booking_id gives a message to forward."
		}
	}
	if first.Offer != nil && first.Link != "" && alike(func(r *report) string { return r.Link }) {
		out.Link, out.Offer, out.Questions = first.Link, first.Offer, first.Questions
		var names []string
		for _, part := range parts {
			if name := cmp.Or(part.For, "the user"); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		if out.For = first.For; len(names) > 1 {
			out.For = strings.Join(names, ", ")
		}
		return out
	}
	sameWhat := alike(func(r *report) string { return r.What + r.Place + r.Price })
	if sameWhat {
		out.What, out.Place, out.Price = first.What, first.Place, strings.Replace(first.Price, " in all", " for each", 1)
	}
	for _, part := range parts {
		row := part.brief
		if row.Summary == out.Summary {
			row.Summary = ""
		}
		if sameWhat {
			row.What, row.Place, row.Price = "", "", ""
		}
		if row.Link != "" {
			out.Next = "Tell the user how each stands, and give them each approval_link."
		}
		out.Bookings = append(out.Bookings, row)
	}
	return out
}

// reportResults reports on bookings that were changed together.
func (s *session) reportResults(ctx context.Context, results []guest.Result) (*report, error) {
	var batchID string
	parts := make([]*report, len(results))
	for i, result := range results {
		var err error
		if parts[i], err = s.reportResult(ctx, result); err != nil {
			return nil, err
		}
		if result.Errand != nil {
			batchID = cmp.Or(batchID, result.Errand.Batch)
		}
	}
	return together(batchID, parts), nil
}
