package ops

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

// keptResults let someone come back to a list of whom to phone. They have only the ids
// of bookings, so an erased booking leaves them, and nothing of a guest's outlives it.
const (
	keptResults     document.Collection[keptResult] = "step_results"
	keptReports     document.Collection[KeptReport] = "step_reports"
	keptResultsLife                                 = 24 * time.Hour
)

// KeptReport says what some kept results are about, so that pages can link to them without reading them.
type KeptReport struct {
	ID     string    `json:"id"`
	Column string    `json:"column,omitzero"`
	At     time.Time `json:"at"`
	// Away names whose absence it dealt with, if anyone's.
	Away string `json:"away,omitzero"`
	// Calls counts the guests to phone. Times are those of their bookings, and of the absence.
	Calls int             `json:"calls"`
	Times []timeline.Span `json:"times"`
}

type keptResult struct {
	Results []keptStep      `json:"results"`
	Calls   []keptCall      `json:"calls"`
	TimeOff deskapi.TimeOff `json:"time_off,omitzero"`
}

type keptStep struct {
	Result   deskapi.Result `json:"result"`
	Bookings []string       `json:"bookings"`
}

type keptCall struct {
	Booking string `json:"booking"`
	Why     string `json:"why"`
}

// KeepResults keeps some results for a day, unless that id has some already.
func (d *Desk) KeepResults(ctx context.Context, id string, results deskapi.Results) error {
	var kept keptResult
	for _, result := range results.Results {
		ids := each(result.Bookings, func(b deskapi.Booking) string { return b.ID })
		result.Bookings = nil
		kept.Results = append(kept.Results, keptStep{result, ids})
	}
	kept.Calls = each(results.ToPhone, func(c deskapi.PhoneCall) keptCall { return keptCall{c.BookingID, c.Why} })
	if results.TimeOff != nil {
		kept.TimeOff = *results.TimeOff
		kept.TimeOff.Withdrawn, kept.TimeOff.Label = nil, ""
	}
	return d.site.Engine.Documents().Atomically(ctx, d.Host.ID(), func(in document.Scope) error {
		if _, found, err := keptResults.Get(ctx, in, d.resultsKey(id), d.Now); err != nil || found {
			return err
		}
		if err := keptReports.Put(ctx, in, d.resultsKey(id), d.reportOf(id, results), d.Now.Add(keptResultsLife)); err != nil {
			return err
		}
		return keptResults.Put(ctx, in, d.resultsKey(id), kept, d.Now.Add(keptResultsLife))
	})
}

func (d *Desk) reportOf(id string, results deskapi.Results) KeptReport {
	report := KeptReport{ID: id, Column: d.Column(), At: d.Now, Calls: len(results.ToPhone)}
	for _, call := range results.ToPhone {
		start := timeline.Of(call.Start)
		report.Times = append(report.Times, timeline.Span{Start: start, End: start + 1})
	}
	if off := results.TimeOff; off != nil {
		report.Away = strings.Join(each(off.Resources, func(r schcp.Named) string { return r.Name }), ", ")
		report.Times = append(report.Times, timeline.Span{Start: timeline.Of(off.Start), End: timeline.Of(off.End)})
	}
	return report
}

// KeptReports lists what KeptResults can read, the latest first.
func (d *Desk) KeptReports(ctx context.Context) ([]KeptReport, error) {
	reports, err := keptReports.All(ctx, d.documents(), d.Now)
	reports = slices.DeleteFunc(reports, func(r KeptReport) bool { return r.Column != d.Column() || r.At.After(d.Now) })
	slices.SortFunc(reports, func(a, b KeptReport) int { return b.At.Compare(a.At) })
	return reports, err
}

// resultsKey keeps results of the whole desk from someone who has only one column.
func (d *Desk) resultsKey(id string) string { return schcp.Hash(d.Column() + " " + id) }

// KeptResults reads what KeepResults kept, with each booking as it is now.
func (d *Desk) KeptResults(ctx context.Context, id string) (results deskapi.Results, err error) {
	kept, found, err := keptResults.GetWithin(ctx, d.documents(), d.resultsKey(id), d.Now, keptResultsLife)
	if err != nil {
		return results, err
	}
	if !found {
		return results, schcp.Refuse(schcp.CodeNotFound, "", "there is no such report; each is kept for a day")
	}
	bookings := map[string]deskapi.Booking{}
	for _, step := range kept.Results {
		for _, id := range step.Bookings {
			b, err := d.Records.Booking(ctx, id)
			if refusal, ok := errors.AsType[*schcp.Refusal](err); ok && refusal.Code == schcp.CodeNotFound {
				continue
			}
			if err != nil {
				return results, err
			}
			bookings[id] = d.View(b)
			step.Result.Bookings = append(step.Result.Bookings, bookings[id])
		}
		results.Results = append(results.Results, step.Result)
	}
	for _, call := range kept.Calls {
		b := bookings[call.Booking]
		results.ToPhone = append(results.ToPhone, deskapi.PhoneCall{BookingID: b.ID, Guest: b.Guest, Slot: b.Slot, Why: call.Why})
	}
	results.ToPhone = slices.DeleteFunc(results.ToPhone, func(c deskapi.PhoneCall) bool { return c.BookingID == "" })
	if kept.TimeOff.ID != "" {
		results.TimeOff = &kept.TimeOff
		results.TimeOff.Withdrawn, err = d.WithdrawnBy(ctx, kept.TimeOff.ID)
	}
	return results, err
}
