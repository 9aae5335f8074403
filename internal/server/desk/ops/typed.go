package ops

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/text/when"
)

// typed reads the times of one request, and keeps the first mistake. Each of
// its methods gives the zero time for no text.
type typed struct {
	desk *Desk
	err  error
}

func (t *typed) fail(field string, err error) {
	if err != nil && t.err == nil {
		t.err = booking.Invalid(field, "%s: %v", field, err)
	}
}

func (t *typed) moment(field string, text deskapi.Time, now time.Time) (moment when.Moment) {
	if text != "" {
		var err error
		moment, err = when.Parse(string(text), now, t.desk.Host.Zone)
		t.fail(field, err)
	}
	return moment
}

// span takes in the whole of a day at either end.
func (t *typed) span(fromField string, from deskapi.Time, toField string, to deskapi.Time) (start, end time.Time) {
	start = t.moment(fromField, from, t.desk.Now).Time
	if to == "" {
		return start, end
	}
	last, err := when.Until(string(from), string(to), t.desk.Now, t.desk.Host.Zone)
	t.fail(toField, err)
	end = last.End()
	// A range of one instant is allowed, but a day that ends as the range begins lies before it.
	reversed := end.Before(start) || end.Equal(start) && !last.HasClock
	if t.err == nil && reversed {
		t.err = booking.Invalid(toField, "%s must not be before %s", toField, fromField)
	}
	return start, end
}

// slot reads a start and an end, each of which needs a time of day. A time alone
// is on the day of was, which is the start that these replace, or now.
func (t *typed) slot(from, to deskapi.Time, was time.Time) (start, end time.Time) {
	now, zone := t.desk.Now, t.desk.Host.Zone
	if from != "" {
		var err error
		start, err = when.Instead(string(from), now, was.In(zone))
		t.fail("start", err)
		was = start
	}
	if to != "" {
		var err error
		end, err = when.Finish(string(from), string(to), now, was.In(zone))
		t.fail("end", err)
	}
	return start, end
}

// likeOn reads a start. A day alone has the time of day of usual.
func (t *typed) likeOn(field string, text deskapi.Time, usual time.Time) time.Time {
	moment := t.moment(field, text, t.desk.Now)
	if moment.HasClock || t.err != nil || text == "" {
		return moment.Time
	}
	zone := timeline.In(t.desk.Host.Zone)
	return zone.AddDays(timeline.Of(usual), int(zone.Date(timeline.Of(moment.Time))-zone.Date(timeline.Of(usual)))).Time()
}

// walksIn reports whether a start is "now", which is seldom on a service's grid
// and so counts as outside the hours. A class keeps to its own starts.
func (d *Desk) walksIn(serviceID string, start deskapi.Time) bool {
	service := d.Host.Service(serviceID)
	return when.IsNow(string(start)) && service != nil && service.Seats == 0
}
