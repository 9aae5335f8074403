package home

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A home is deleted in two parts. Its record goes at once, and with it every way in. What is
// left is then wound up from a closing, by any node, until the others are told or time is up.
type closing struct {
	ID    string    `json:"id"`
	Since time.Time `json:"since"`
	// Record and Revocations are kept until the person's documents are erased.
	Record      *record  `json:"record,omitzero"`
	Revocations []string `json:"revocations,omitempty"`
	Principal   string   `json:"principal"`
	// Calendar is the id of their calendar on this site, if any. Others may want to read it until Wanted.
	Calendar string    `json:"calendar,omitzero"`
	Wanted   time.Time `json:"wanted,omitzero"`
	// Tried is when it was last worked on.
	Tried time.Time `json:"tried,omitzero"`
}

const (
	// closings are in the site's scope, under the home's id.
	closings document.Collection[closing] = "home_closing"

	// Calling off needs the mandates that the revocations end, so those wait for it, this long at most.
	callOffsFirst = time.Hour
	// stragglers is longer than any request or round that was under way can go on writing.
	stragglers = time.Hour

	farewell = "I no longer have this Pencil."
)

func (hs *Homes) site() document.Scope { return hs.Engine.Documents().Scope(document.Site) }

// Delete shuts a home for good, calls off its meetings and invitations, sends any revocations that
// the person has signed, and erases it. What cannot be done within moments is left to FinishDeletions.
func (hs *Homes) Delete(ctx context.Context, id string, revocations ...string) error {
	const patience = 8 * time.Second
	ctx = context.WithoutCancel(ctx)
	c, err := hs.closingOf(ctx, id)
	if err != nil {
		return err
	}
	c.Revocations = revocations
	if err := closings.Put(ctx, hs.site(), id, c, time.Time{}); err != nil {
		return fmt.Errorf("%w: %w", person.ErrStorage, err)
	}
	if err := hs.shut(ctx, c); err != nil {
		return fmt.Errorf("%w: %w", person.ErrStorage, err)
	}
	hs.logDeletion(ctx, hs.windUp(outbound.WithPatience(ctx, patience), id))
	return nil
}

// ReviewDeletion is for the person to delete their own home.
func (hs *Homes) ReviewDeletion(ctx context.Context, h *Home) (*person.Consent, error) {
	c, err := hs.closingOf(ctx, h.ID)
	if err != nil {
		return nil, err
	}
	return h.Person.ReviewDeletion(ctx, c.Calendar != "")
}

func (hs *Homes) closingOf(ctx context.Context, id string) (closing, error) {
	kept, err := records.Get(ctx, hs.Engine.Documents().Scope(Scope(id)))
	if err != nil {
		return closing{}, fmt.Errorf("%w: %w", person.ErrStorage, err)
	}
	if kept.ID == "" {
		return closing{}, ErrNoHome
	}
	h, err := hs.build(kept)
	if err != nil {
		return closing{}, err
	}
	profile, err := h.Person.Profile(ctx)
	if err != nil {
		return closing{}, err
	}
	c := closing{ID: h.ID, Since: hs.Engine.Now(), Record: &kept, Principal: profile.Principal}
	_, c.Calendar, _ = agent.Origin(profile.Calendar) // It was checked before it was kept.
	here, err := hs.hasCalendar(ctx, c)
	if err != nil {
		return closing{}, fmt.Errorf("%w: %w", person.ErrStorage, err)
	}
	if !here {
		c.Calendar = ""
	}
	return c, nil
}

// hasCalendar reports whether a closing's calendar is on this site, and is still the person's and no later home's.
func (hs *Homes) hasCalendar(ctx context.Context, c closing) (bool, error) {
	calendar, err := hs.Engine.Host(ctx, c.Calendar)
	if errors.Is(err, engine.ErrNoHost) {
		return false, nil
	}
	if err != nil || calendar.Owner != c.Principal {
		return false, err
	}
	user, err := UsingCalendar(ctx, hs.Engine, calendar)
	return user == "" || user == c.ID, err
}

// shut can be done twice.
func (hs *Homes) shut(ctx context.Context, c closing) error {
	if err := hs.Engine.Documents().Atomically(ctx, Scope(c.ID), func(in document.Scope) error { return records.Put(ctx, in, record{}) }); err != nil {
		return err
	}
	return hs.Engine.Documents().Atomically(ctx, document.Site, func(in document.Scope) error {
		// The person may have made another home since.
		if id, _, err := principals.Get(ctx, in, schcp.Hash(c.Principal), time.Time{}); err != nil || id != c.ID {
			return err
		}
		return principals.Delete(ctx, in, schcp.Hash(c.Principal))
	})
}
