package ops

import (
	"context"
	"crypto/hmac"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
)

const busyTokenPrefix = "pencil_busy_"

// BusyToken is derived from the id of a desk token, so it is stored nowhere and ends with that one.
func (d *Desk) BusyToken(tokenID string) string {
	return busyTokenPrefix + hex.EncodeToString(d.Host.Keys.Derive("busy token", tokenID))
}

// TokenBehind finds the desk token from which a busy token was derived.
func (d *Desk) TokenBehind(ctx context.Context, busyToken string) (token account.Token, found bool, err error) {
	if !strings.HasPrefix(busyToken, busyTokenPrefix) {
		return account.Token{}, false, nil
	}
	tokens, err := d.Accounts.Tokens(ctx)
	i := slices.IndexFunc(tokens, func(t account.Token) bool { return hmac.Equal([]byte(d.BusyToken(t.ID)), []byte(busyToken)) })
	if err != nil || i < 0 {
		return account.Token{}, false, err
	}
	return tokens[i], true, nil
}

// SetBusy replaces the time in which the calendar's person is busy elsewhere.
func (d *Desk) SetBusy(ctx context.Context, in deskapi.Busy) (deskapi.BusyKept, error) {
	if len(in.Spans) > deskapi.MostSpans {
		return deskapi.BusyKept{}, booking.Invalid("spans", "a calendar takes %d spans at most", deskapi.MostSpans)
	}
	if in.Serial < 0 {
		return deskapi.BusyKept{}, booking.Invalid("serial", "serial cannot be negative")
	}
	spans := make([]timeline.Span, len(in.Spans))
	for i, span := range in.Spans {
		spans[i] = timeline.Span{Start: timeline.Of(span.Start), End: timeline.Of(span.End)}
		if span.Start.IsZero() || spans[i].Empty() {
			return deskapi.BusyKept{}, booking.Invalid("spans", "span %d needs a start, and an end after it", i+1)
		}
	}
	set, err := d.Records.SetElsewhere(ctx, in.Serial, spans)
	kept := deskapi.BusyKept{Serial: set.Serial}
	for _, b := range set.Live {
		kept.Taken = append(kept.Taken, d.taken(b.ID, b.Span()))
		for _, change := range b.Changes() {
			kept.Taken = append(kept.Taken, d.taken(b.ID, change.Span()))
		}
	}
	for _, resource := range d.Host.Resources {
		for _, calendar := range resource.Calendars {
			kept.Calendars = append(kept.Calendars, calendar.ID)
		}
	}
	return kept, err
}

func (d *Desk) taken(bookingID string, span timeline.Span) deskapi.Taken {
	return deskapi.Taken{BookingID: bookingID, Span: deskapi.Span{Start: span.Start.In(d.Host.Zone), End: span.End.In(d.Host.Zone)}}
}
