package pages

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/a-h/templ"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/me/keyapp"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
)

const pendingLife = time.Hour

// pending is a deed that has been shown. Approving does that very deed, so
// nothing can be put in its place between the reading and the yes.
type pending struct {
	deed *keyapp.Deed
	// back is where it was asked for, and next, if set, where success leads instead.
	back, next string
	// form is filled in again if the deed fails.
	form url.Values
	// about comes between the text and the buttons, and others after them.
	about, others templ.Component
	// bare is for signing in, which has no text.
	bare bool
	// ticket, in place of a deed, stands for someone who has just chosen their passphrase.
	ticket *keyapp.Presence

	token     string
	expires   time.Time
	challenge atomic.Pointer[keyapp.Challenge]
}

func (p *pending) path() string { return "/approve/" + p.token }

func (s *server) hold(p *pending) *pending {
	p.token, p.expires = rand.Text(), s.app.Now().Add(pendingLife)
	s.pending.Set(p.token, p)
	return p
}

func (s *server) held(token string) *pending {
	if p, ok := s.pending.GetIfPresent(token); ok && s.app.Now().Before(p.expires) {
		return p
	}
	return nil
}

var errStale = errors.New("that page has been used, or was open for too long. Nothing was signed just now; open it again")

func withPending(handle func(*visit, *pending) error) func(*visit) error {
	return func(v *visit) error {
		if p := v.held(v.r.PathValue("token")); p != nil && p.deed != nil {
			return handle(v, p)
		}
		return errStale
	}
}

func (v *visit) showApproval(p *pending) error { return v.render(p.deed.Title, approvalPage(v, p)) }

func (v *visit) challenge() error {
	p := v.held(v.r.PathValue("token"))
	if p == nil || p.deed == nil {
		return v.options(nil, errStale)
	}
	challenge, err := v.app.Challenge(p.deed)
	p.challenge.Store(challenge)
	return v.options(challenge, err)
}

// options answers the passkey script, which shows an error as it is.
func (v *visit) options(challenge *keyapp.Challenge, err error) error {
	if err != nil {
		http.Error(v.w, words(err), http.StatusConflict)
		return nil
	}
	v.w.Header().Set("Content-Type", "application/json")
	_, _ = v.w.Write(challenge.Options) // The browser has gone.
	return nil
}

func (v *visit) approve(p *pending) error {
	presence := v.browser().Passphrase(v.form.Get("passphrase"))
	if v.form.Has("credential") {
		presence = keyapp.Touch(p.challenge.Load(), v.form.Get("credential"))
	}
	result, proven, err := v.app.Attempt(v.r.Context(), p.deed, presence)
	if errors.Is(err, keystore.ErrTampered) {
		return err
	}
	if !proven {
		v.fail(err)
		v.status = http.StatusForbidden
		return v.showApproval(p)
	}
	v.pending.Invalidate(p.token)
	v.signIn()
	if err != nil {
		return v.conclude(p.back, p.form, result, err)
	}
	return v.conclude(cmp.Or(p.next, p.back), nil, result, nil)
}

func (v *visit) request() error {
	request, err := v.app.Request(v.r.PathValue("id"))
	if err != nil {
		return err
	}
	if request.Status != keyapi.Waiting {
		var receipts []keystore.Record
		if request.Signature != "" {
			if receipts, err = v.app.Receipts(request.Signature); err != nil {
				return err
			}
		}
		return v.render(request.Title, settledPage(v, request, receipts))
	}
	deed, err := v.app.ReviewRequest(v.r.Context(), request.ID)
	if errors.Is(err, keystore.ErrTampered) {
		return err
	} else if err != nil {
		v.fail(err)
		return v.render(request.Title, uncheckedPage(v, request))
	}
	return v.showApproval(v.hold(&pending{deed: deed, back: keyapp.RequestsPath + request.ID, others: declineRequest(request)}))
}

func (v *visit) declineRequest() error {
	id := v.r.PathValue("id")
	if err := v.app.Decline(id, v.lines("message")); err != nil {
		return err
	}
	return v.redirect(keyapp.RequestsPath + id)
}

// A fact is one line of consent text, with its label if it has one.
type fact struct{ label, text string }

var labelled = regexp.MustCompile(`^(When|Where|What|Who|With|Price|How many|Answers|Deposit|Cancelling|Moving|Not coming|Key|Calendar):`)

func facts(text string) (lines []fact) {
	for line := range strings.SplitSeq(text, "\n") {
		label := labelled.FindString(line)
		lines = append(lines, fact{label, strings.TrimPrefix(line[len(label):], " ")})
	}
	return lines
}

// short writes a time by the person's clock, with its day unless that is today.
func (v *visit) short(t time.Time) string {
	zone := v.zone()
	t, now := t.In(zone), v.app.Now().In(zone)
	switch {
	case t.Year() != now.Year():
		return t.Format("Mon 2 Jan 2006, 15:04")
	case t.YearDay() != now.YearDay():
		return t.Format("Mon 2 Jan, 15:04")
	}
	return t.Format("today, 15:04")
}

func (v *visit) span(start, end time.Time) string {
	zone := v.zone()
	switch {
	case end.IsZero():
		return v.short(start)
	case start.In(zone).Format(time.DateOnly) == end.In(zone).Format(time.DateOnly):
		return v.short(start) + "–" + end.In(zone).Format("15:04")
	}
	return v.short(start) + " to " + v.short(end)
}
