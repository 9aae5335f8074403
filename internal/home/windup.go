package home

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/person"
)

// RunDeletions calls FinishDeletions each minute, until ctx ends.
func (hs *Homes) RunDeletions(ctx context.Context) {
	clock.Every(ctx, time.Minute, func() { hs.logDeletion(ctx, hs.FinishDeletions(ctx)) })
}

// FinishDeletions takes each deleted home of which something is left as far as it can go now.
func (hs *Homes) FinishDeletions(ctx context.Context) error {
	all, err := closings.All(ctx, hs.site(), time.Time{})
	if err != nil {
		return err
	}
	now := hs.Engine.Now()
	// A host that stays silent is called less and less often.
	all = slices.DeleteFunc(all, func(c closing) bool {
		return now.Sub(c.Tried).Abs() < min(now.Sub(c.Since).Abs()/10, time.Hour)
	})
	return errors.Join(guest.Each(all, func(_ int, c closing) error { return hs.windUp(ctx, c.ID) })...)
}

func (hs *Homes) logDeletion(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		hs.Log.ErrorContext(ctx, "cannot finish deleting a home yet", "error", err)
	}
}

// windUp saves the closing after each step that must not be lost. Any step can be taken twice.
func (hs *Homes) windUp(ctx context.Context, id string) error {
	unlock, err := hs.Store.TryLock(ctx, "deleting "+id)
	if unlock == nil {
		return err
	}
	defer unlock()
	c, found, err := closings.Get(ctx, hs.site(), id, time.Time{})
	if err != nil || !found {
		return err
	}
	// One that began under a clock that was ahead would otherwise outstay its time.
	c.Since, c.Tried = model.Earliest(c.Since, hs.Engine.Now()), hs.Engine.Now()
	// The last try comes early enough for the promised time to be kept.
	late := hs.Engine.Sure().Sub(c.Since) >= person.DeletionTakes-2*time.Hour
	if c.Record != nil {
		told, err := hs.tellOthers(ctx, &c)
		if err != nil && !late {
			return err
		}
		if told || late {
			c.Record, c.Revocations = nil, nil
		}
	}
	if err := closings.Put(ctx, hs.site(), id, c, time.Time{}); err != nil || c.Record != nil {
		return err
	}
	return hs.erase(ctx, c, late)
}

// tellOthers reports whether nobody is left to tell. A host that does not answer is no error.
func (hs *Homes) tellOthers(ctx context.Context, c *closing) (told bool, err error) {
	if err := hs.shut(ctx, *c); err != nil {
		return false, err
	}
	here, err := hs.hasCalendar(ctx, *c)
	if err == nil && here {
		err = hs.Engine.Suspend(ctx, c.Calendar, true)
	}
	if err != nil {
		return false, err
	}
	h, err := hs.build(*c.Record)
	if err != nil {
		return false, err
	}
	calledOff, err := h.Guest.WindUp(ctx, farewell)
	if err != nil {
		return false, err
	}
	wanted, uncleared := h.Person.ClearCalendar(ctx, farewell)
	c.Wanted = model.Latest(c.Wanted, wanted)
	if !calledOff && hs.Engine.Now().Sub(c.Since) < callOffsFirst {
		return false, nil
	}
	revoked, err := h.Person.Revoke(ctx, c.Revocations)
	return calledOff && uncleared == nil && revoked, err
}

func (hs *Homes) erase(ctx context.Context, c closing, late bool) error {
	if err := hs.Store.ErasePerson(ctx, Scope(c.ID)); err != nil {
		return err
	}
	here, err := hs.hasCalendar(ctx, c)
	if err != nil {
		return err
	}
	if here {
		// Calendars do not call guests, so whoever had something on it learns by reading it.
		if !late && hs.Engine.Sure().Before(c.Wanted) {
			return nil
		}
		if _, err := hs.RemoveHost(ctx, c.Calendar, late); err != nil {
			return err
		}
	}
	if hs.Engine.Sure().Sub(c.Since) < stragglers {
		return nil
	}
	return closings.Delete(ctx, hs.site(), c.ID)
}
