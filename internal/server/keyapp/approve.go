package keyapp

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// An approval is a consent that has been shown. Approving carries out that very
// consent, so nothing can be put in its place between the reading and the yes.
type approval struct {
	// Token is in the page's address. Only its hash is stored.
	Token   string          `json:"-"`
	Consent *person.Consent `json:"consent"`
	// Back is where it was asked for, and Next, if set, where success leads instead.
	Back string `json:"back"`
	Next string `json:"next,omitzero"`
	// Form is filled in again if the consent cannot be carried out.
	Form url.Values `json:"form,omitempty"`
	// Invitation or Preview is shown with the consent's text.
	Invitation *person.Invitation `json:"invitation,omitzero"`
	Preview    *busyPreview       `json:"preview,omitzero"`
	// Answer is set once the consent has been carried out.
	Answer *answer `json:"answer,omitzero"`
}

const approvals document.Collection[approval] = "keyapp_approval"

// signInToken stands for signing in, which is the same for everyone and so is not stored.
const signInToken = "signin"

func signInApproval(back string) approval {
	return approval{Token: signInToken, Consent: person.SignIn(), Back: back}
}

func (a approval) signsIn() bool { return a.Token == signInToken }

func (a approval) path() string { return "/approve/" + a.Token }

// keepApproval gives an approval its token, and stores it.
func (v *visit) keepApproval(a *approval) error {
	if err := v.owner.AddRenewal(v.Ctx, a.Consent); err != nil {
		return err
	}
	a.Token = v.owner.NewID()
	return approvals.Put(v.Ctx, v.transient(), schcp.Hash(a.Token), *a, v.Now.Add(person.ShownFor))
}

// findApproval reads the one that the address names.
func (v *visit) findApproval() (approval, error) {
	token := v.R.PathValue("link")
	if token == signInToken {
		return signInApproval(v.Back), nil
	}
	a, found, err := approvals.GetWithin(v.Ctx, v.transient(), schcp.Hash(token), v.Now, person.ShownFor)
	if errors.Is(err, person.ErrStale) || err == nil && !found {
		return approval{}, person.ErrStale
	}
	a.Token = token
	return a, err
}

func withApproval(serve func(*visit, approval) error) func(*visit) error {
	return func(v *visit) error {
		a, err := v.findApproval()
		if err != nil {
			return err
		}
		return serve(v, a)
	}
}

// asking handles a form by showing its consent for approval.
func asking(review func(*visit) (*person.Consent, error)) func(*visit) error {
	return func(v *visit) error {
		consent, err := review(v)
		if err != nil {
			return v.backToForm(err)
		}
		return v.askAfterForm(approval{Consent: consent})
	}
}

// askAfterForm leads from a form to its approval.
func (v *visit) askAfterForm(a approval) error {
	a.Back, a.Form = v.Back, web.WithoutPasswords(v.Form)
	if err := v.keepApproval(&a); err != nil {
		return err
	}
	return v.Redirect(a.path())
}

// askHere shows an approval as this page.
func (v *visit) askHere(a approval) error {
	if err := v.keepApproval(&a); err != nil {
		return err
	}
	return v.showApproval(a)
}

func (v *visit) showApproval(a approval) error {
	if a.Answer != nil {
		v.Flash = web.Flash{Text: "You have approved this already. Approving again does nothing more, and shows what came of it."}
	}
	return v.Render(a.Consent.Title, approvalPage(v, a))
}

func (v *visit) approvalOptions() error {
	a, err := v.findApproval()
	if err != nil {
		return v.AnswerScript(nil, err)
	}
	current, err := v.renewApproval(&a)
	if err != nil {
		return v.AnswerScript(nil, err)
	}
	if !current {
		return v.AnswerScript(json.Marshal(map[string]string{"instead": a.pathToReadAgain()}))
	}
	return v.AnswerScript(v.owner.PasskeyOptions(v.Ctx, a.Consent))
}

func (v *visit) passphrase() person.Presence {
	return person.PassphraseFrom(v.browser().Visitor(""), v.Form.Get("passphrase"))
}

func (v *visit) approve(a approval) error {
	// A passkey's answer is to the offer that the approval had when its prompt began.
	if !v.Form.Has("credential") {
		current, err := v.renewApproval(&a)
		if err != nil {
			return err
		}
		if !current {
			return v.Redirect(a.pathToReadAgain())
		}
	}
	answer, err := v.carryOut(a)
	if errors.Is(err, person.ErrTampered) || errors.Is(err, person.ErrStorage) {
		return err
	}
	if err != nil {
		v.Fail(err)
		v.Problem.Status = http.StatusForbidden
		return v.showApproval(a)
	}
	if answer != nil && answer.Result.Deleted {
		return v.showDeleted(a)
	}
	if a.signsIn() {
		if err := v.signIn(); err != nil {
			return err
		}
		return v.Redirect(a.Back)
	}
	// A home's passkey signs for hosts, who thus learn its answer. Sending that again proves nothing.
	if v.hasOnlyLink() && a.repeatedBy(v.Form) {
		return v.Redirect(a.Back)
	}
	v.logFailure("cannot sign a browser in", v.signIn())
	if answer.Failure != "" {
		return v.RedirectWith(a.Back, web.Flash{Tone: web.Bad, Text: answer.Failure, Form: a.Form})
	}
	return v.showResult(cmp.Or(a.Next, a.Back), answer.Result)
}

// showResult leads to a page that tells what came of an approval.
func (v *visit) showResult(path string, result person.Result) error {
	flash := web.Flash{Tone: web.Good, Text: result.Message, Secret: result.Paste}
	if err := v.keepLinks(result.Links); err != nil {
		return err
	}
	if len(result.File) > 0 {
		link, err := v.keepBackup(result.File)
		if err != nil {
			return err
		}
		flash.About = link
	}
	return v.RedirectWith(path, flash)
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
