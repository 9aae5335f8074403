package mail

import (
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Links that prove a mailbox have bounds of their own, so that a stranger who asks for them uses up none of a guest's other mail.
const (
	proofsPerMailboxHourly = 3
	proofsPerMailboxDaily  = 8
	proofsPerNetworkHourly = 10
	proofsPerHostHourly    = 200
)

// SendProof mails an address the link by which its owner shows that they have been here before, and goes on to a path.
// The source is the asker's, or empty. Nothing here depends on whether the host knows the address. Past the
// mailbox's own bound it sends nothing and does not say so, since that would tell of what others have asked.
func (s *Service) SendProof(ctx context.Context, hostID, source, address, then string, l locale.Locale) error {
	if !s.On() {
		return ErrOff
	}
	if _, err := mailbox(address); err != nil {
		return booking.Invalid("email", "mail cannot be sent to that address")
	}
	var askerWithin bool
	err := s.engine.UpdateDocuments(ctx, hostID, func(h *engine.Host, in document.Scope, now time.Time) (_ []model.Message, err error) {
		b := batch{Event: engine.Event{Event: model.Event{At: now}, Host: h}, ctx: ctx, in: in}
		asker := []bound{{of: "proofs", most: proofsPerHostHourly, period: time.Hour}}
		if source != "" {
			asker = append(asker, bound{of: "proofs from\n" + source, most: proofsPerNetworkHourly, period: time.Hour})
		}
		if askerWithin, err = b.spend(asker...); err != nil || !askerWithin {
			return nil, err
		}
		within, err := b.spend(
			bound{of: "proofs hourly\n" + Inbox(address), most: proofsPerMailboxHourly, period: time.Hour},
			bound{of: "proofs daily\n" + Inbox(address), most: proofsPerMailboxDaily, period: day})
		if err != nil || !within {
			return nil, err
		}
		proof, err := engine.NewProof(ctx, in, address, then, now)
		if err != nil {
			return nil, err
		}
		err = b.add(address, notice{News: proofAsked, Proof: &proof, AskersLanguage: l.Language(), AskersRegion: l.Region()})
		return b.messages, err
	})
	if err == nil && !askerWithin {
		return schcp.Refuse(schcp.CodeLimited, "", "too many links have been asked for in the last hour")
	}
	return err
}

func (w *writer) proof() {
	w.subject = w.T("Your link to book at %s", w.h.Name)
	w.say("To book at %s as someone who has been before, open this link by %s:\n%s", w.h.Name, w.Deadline(w.Proof.LinkExpires()), w.pageLink(pagelink.Proof.Path(w.h, w.Proof.ID)))
	w.say("Nothing is booked or held yet. Whoever has the link can book under your address, so keep it to yourself.")
	w.sign()
}
