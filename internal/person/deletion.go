package person

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// DeletionTakes is the longest that anything is kept of a deleted home.
const DeletionTakes = 7 * 24 * time.Hour

// A Deletion is what deleting a home would do to the person's time.
type Deletion struct {
	// Standing are the bookings still to come that stay, and Ending those that are called off.
	Standing, Ending []Entry
}

// Deletion sorts what is still to come. A booking at someone else's stays, since only the person's own signature cancels it.
func (p *Person) Deletion(ctx context.Context) (deletion Deletion, err error) {
	agenda, err := p.Agenda(ctx)
	for _, e := range agenda {
		switch {
		case !e.Status.Live() || !e.End().After(p.Now()):
		case e.OnCalendar || e.Meeting != "" && !e.Joined:
			deletion.Ending = append(deletion.Ending, e)
		default:
			deletion.Standing = append(deletion.Standing, e)
		}
	}
	return deletion, err
}

// ReviewDeletion is for deleting the person's home. KeptHere says whether the operator has their calendar too.
func (p *Person) ReviewDeletion(ctx context.Context, keptHere bool) (*Consent, error) {
	syncErr := p.Sync(ctx)
	profile, err := p.Profile(ctx)
	if err != nil {
		return nil, err
	}
	deletion, err := p.Deletion(ctx)
	if err != nil {
		return nil, err
	}
	ended, err := p.inForce(ctx)
	if err != nil {
		return nil, err
	}
	// The agent's key is destroyed, so any that do not fit in one prompt are of use to nobody.
	ended = ended[:min(len(ended), endedAtOnce*schcp.MaxPrompt)]
	consent, err := p.consentToEnd(ctx, "Delete your Pencil", p.deletionText(profile, deletion, keptHere), Action{DeleteHome: &deleteHome{}}, ended...)
	if err != nil {
		return nil, err
	}
	consent.Verb = "Delete"
	if syncErr != nil {
		consent.Warnings = []string{"Your calendar cannot be read just now, so it may have invitations that are not listed. They are called off too."}
	}
	return consent, nil
}

func (p *Person) deletionText(profile Profile, deletion Deletion, keptHere bool) string {
	lines := []string{"I delete my Pencil at " + p.URL.Hostname() + ". This cannot be undone."}
	if keptHere {
		lines = append(lines, "My calendar, contacts, history and receipts are erased.")
	} else {
		lines = append(lines, "My contacts, history and receipts are erased. My calendar at "+profile.Calendar+" stays until I ask its service to remove it.")
	}
	lines = append(lines, "My passkey, my assistants and my links stop working at once. My permissions and rules are withdrawn, and I leave any waitlists.", "")
	if len(deletion.Standing) == 0 {
		lines = append(lines, "I have no booking still to come at a business. Businesses keep their own records of past ones.")
	} else {
		lines = append(lines, "These bookings stand, and I am still expected. To change or cancel one, I will have to ask there myself:")
		lines = append(lines, profile.entryLines(deletion.Standing)...)
	}
	lines = append(lines, "")
	if len(deletion.Ending) == 0 {
		lines = append(lines, "Any meeting or invitation that comes before I confirm this is called off, and the others are told.")
	} else {
		lines = append(lines, "These meetings and invitations, and any that come before I confirm this, are called off, and the others are told:")
		lines = append(lines, profile.entryLines(deletion.Ending)...)
	}
	return strings.Join(append(lines, "", "What is needed to tell everyone is kept for up to 7 days."), "\n")
}

func (p Profile) entryLines(entries []Entry) (lines []string) {
	for _, e := range entries {
		lines = append(lines, "• "+quoted(e.Title)+", "+p.SlotWords(e.Slot)+".")
	}
	return lines
}

// inForce lists the mandates and rules that a host may still honour, those that last longest first.
func (p *Person) inForce(ctx context.Context) ([]Signature, error) {
	history, err := p.History(ctx)
	history = slices.DeleteFunc(history, func(s Signature) bool {
		return s.Mandate == "" && s.Rule == "" || s.Withdrawal != nil || !p.Sure().Before(s.Expires)
	})
	slices.SortStableFunc(history, func(a, b Signature) int { return b.Expires.Compare(a.Expires) })
	return history, err
}

type deleteHome struct{}

func (*deleteHome) do(ctx context.Context, p *Person, signature Signature) (Result, error) {
	return Result{Deleted: true}, p.DeleteHome(ctx, signature.Revocations)
}

// ClearCalendar calls off all that is still to come on the person's calendar, and closes its contact links. It returns
// when the last of other people's bookings and meeting links there would have ended, until which they may come to read it.
func (p *Person) ClearCalendar(ctx context.Context, message string) (wanted time.Time, err error) {
	desk, err := p.Desk(ctx)
	if err != nil {
		return wanted, err
	}
	profile, err := p.Profile(ctx)
	if err != nil {
		return wanted, err
	}
	coming, err := bookingsSince(ctx, desk, p.Now())
	for _, b := range coming {
		if b.Principal != profile.Principal {
			wanted = model.Latest(wanted, busyUntil(b.Slot))
		}
		var failure error
		switch {
		case !b.Status.Live():
		case b.Status == schcp.StatusConfirmed:
			_, failure = desk.Cancel(ctx, b.ID, deskapi.Words{Message: message})
		default:
			_, failure = desk.Decline(ctx, b.ID, deskapi.Words{Message: message})
		}
		err = errors.Join(err, failure)
	}
	links, linksErr := desk.ContactLinks(ctx)
	for _, link := range links {
		// A meeting link stays, to say that its meeting is off.
		if link.Meeting != nil {
			wanted = model.Latest(wanted, busyUntil(link.Meeting.Slot))
			continue
		}
		err = errors.Join(err, p.CancelLink(ctx, link.ID))
	}
	return wanted, errors.Join(err, linksErr)
}

// Revoke sends revocations that the person has signed to each host that has yet to take
// them. It reports whether every host has now taken every withdrawal of theirs.
func (p *Person) Revoke(ctx context.Context, revocations []string) (told bool, err error) {
	ended, err := byRevokedID(revocations)
	if err != nil {
		return false, err
	}
	if _, err := p.markWithdrawn(ctx, revocations, slices.Collect(maps.Keys(ended))); err != nil {
		return false, err
	}
	if err := p.finishWithdrawals(ctx); err != nil {
		return false, err
	}
	permissions, err := p.Permissions(ctx)
	return err == nil && len(permissions.Withdrawing) == 0, err
}
