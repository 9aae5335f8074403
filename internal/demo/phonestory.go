package demo

import (
	"crypto/sha256"
	"net/http"
	"path"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/testkit/passkeytest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// dana has no computer. Her passkey is in software, since the demo has no phone.
var dana = resident{name: "Dana Whitfield"}

// danasKey is the same in every sample world, so that the page can show her recovery code.
func danasKey() *schcp.PrivateKey { return sig.Ed25519FromSeed(sha256.Sum256([]byte(Passphrase))) }

// joinByPhone takes the steps that the join page does.
func (s *story) joinByPhone(r resident, root *schcp.PrivateKey, phone *passkeytest.Device) *home.Home {
	homes := s.site.Homes
	pass := home.Pass{Way: home.ByInvitation, Secret: path.Base(must(operator.Invite(s.ctx, s.site.Engine, s.site.Operator)))}
	ticket, options, err := homes.BeginJoin(s.ctx, pass, person.Details{Guest: r.details(), Timezone: zone})
	check(err)
	var signatures [][]byte
	for _, message := range must(homes.PrepareJoin(s.ctx, ticket, root.Public(), phone.Create(options))) {
		signatures = append(signatures, root.Sign(message))
	}
	return must(homes.Join(s.ctx, ticket, signatures))
}

func withOnlyAPhone(s *story) *schcp.Evidence {
	phone := passkeytest.New(s.site.Homes.URL.String())
	h := s.joinByPhone(dana, danasKey(), phone)
	s.say("Dana opens an invitation on her phone, saves a recovery code and makes a passkey. Her home is at %s.", s.site.Homes.URL)

	assistant := h.Guest.Begin(s.ctx)
	fades, ask := must(assistant.Look(s.ctx, s.url("fades"))), schcp.HoldRequest{Service: "haircut"}
	ask.Start = earliest(must(assistant.Slots(s.ctx, fades, s.query(ask, s.tomorrow().Add(3*day)))))
	errand := must(assistant.Hold(s.ctx, guest.Order{Host: fades, Ask: ask})).Errand
	check(assistant.Confirm(s.ctx, errand, guest.Extras{}))
	consent := must(h.Person.ReviewRequest(s.ctx, errand.Request.ID))
	s.say("Her assistant holds a haircut. She reads this on her phone:")
	s.quote(consent.Text)

	must(h.Person.Approve(s.ctx, consent, person.Passkey(phone.Sign(must(h.Person.PasskeyOptions(s.ctx, consent))))))
	check(assistant.Advance(s.ctx, errand))
	expect(errand.Stage, guest.StageDone)
	expect(phone.Prompts, 1)
	s.say("One passkey prompt books it. The receipt traces to the key behind her recovery code, which her operator was never sent.")
	return new(must(h.Person.EvidenceOf(s.ctx, errand.Host, errand.BookingID)))
}

// inviteVisitor leads to the page at which whoever runs the demo gets a home.
func (w *world) inviteVisitor(out http.ResponseWriter, r *http.Request) {
	link, err := operator.Invite(r.Context(), w.site.Engine, w.site.Operator)
	if err != nil {
		w.fail(out, r, err)
		return
	}
	http.Redirect(out, r, w.site.Homes.URL.String()+operator.JoinPath+path.Base(link), http.StatusSeeOther)
}
