package keyapp

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/web"
)

// movePath is followed by a pass's way and secret.
const movePath = "/move/"

// addRekeying adds the pages at which a recovery code gives a home a new passkey: on a new phone, or on moving here.
func (r routes) addRekeying() {
	r.open("GET /recover", func(v *visit) error { return v.showRekeying("Use your recovery code", nil) })
	r.open("GET "+movePath+"{way}/{secret}", (*visit).showMove)
	r.private("POST /settings/export", asking(func(v *visit) (*person.Consent, error) { return v.owner.ReviewExport(v.Ctx) }))
	for path, step := range map[string]func(*visit) (rootKeyStep, error){
		"file": (*visit).keepPiece, "challenge": (*visit).challenge, "choices": (*visit).beginRekeying,
		"options": (*visit).rekeyingOptions, "messages": (*visit).prepareRekeying, "signatures": (*visit).finishRekeying,
	} {
		r.route("POST /rekeying/"+path, func(v *visit) error { return v.answerRootKey(step(v)) })
	}
}

func (v *visit) showRekeying(title string, pass *home.Pass) error {
	v.Page.Scripts = append(v.Page.Scripts, rootKey)
	return v.Render(title, rekeyingPage(v, title, pass))
}

func (v *visit) showMove() error {
	pass := home.Pass{Way: v.R.PathValue("way"), Secret: v.R.PathValue("secret")}
	if _, err := v.homes.Check(v.Ctx, pass); err != nil {
		return err
	}
	return v.showRekeying("Move here", &pass)
}

func (v *visit) upload() home.Upload {
	pieces, _ := strconv.Atoi(v.Form.Get("pieces")) // With none, there is no file.
	return home.Upload{Pass: v.pass(), Pieces: pieces}
}

func (v *visit) keepPiece() (rootKeyStep, error) {
	piece, err := v.Upload("piece", 2*home.PieceSize)
	if err != nil {
		return rootKeyStep{}, err
	}
	number, _ := strconv.Atoi(v.Form.Get("number")) // A piece in the wrong place makes a damaged file.
	return rootKeyStep{}, v.homes.KeepPiece(v.Ctx, v.upload(), number, piece)
}

func (v *visit) challenge() (rootKeyStep, error) {
	challenge, message, err := v.homes.Challenge(v.Ctx)
	return rootKeyStep{Ticket: challenge, Messages: [][]byte{message}}, err
}

func (v *visit) beginRekeying() (step rootKeyStep, err error) {
	proof := home.Proof{Challenge: v.Form.Get("challenge"), Signature: slices.Concat(v.rootSignatures()...)}
	if proof.Root, err = v.rootPublicKey(); err != nil {
		return step, err
	}
	var review home.Review
	moving := v.Form.Has("pass")
	if moving {
		review, err = v.homes.BeginMove(v.Ctx, proof, v.upload())
	} else {
		review, err = v.homes.BeginRecovery(v.Ctx, proof)
	}
	if err != nil {
		return step, err
	}
	v.Zone = review.Records.Profile.Zone()
	var html strings.Builder
	err = rekeyingChoices(v, review, moving).Render(v.Ctx, &html)
	return rootKeyStep{Choices: html.String()}, err
}

func (v *visit) rekeyingOptions() (step rootKeyStep, err error) {
	step.Options, err = v.homes.RekeyingOptions(v.Ctx, v.Form.Get("rekeying"))
	return step, err
}

func (v *visit) prepareRekeying() (step rootKeyStep, err error) {
	step.Messages, err = v.homes.PrepareRekeying(v.Ctx, v.Form.Get("rekeying"), v.Form.Get("credential"), v.Form["keep"])
	return step, err
}

func (v *visit) finishRekeying() (rootKeyStep, error) {
	h, result, err := v.homes.Rekey(v.Ctx, v.Form.Get("rekeying"), v.rootSignatures())
	if err != nil {
		return rootKeyStep{}, err
	}
	v.enter(h)
	if err := v.signIn(); err != nil {
		return rootKeyStep{}, err
	}
	text := "This passkey is now your only one. Other browsers are signed out, and assistants are disconnected: connect yours again below. "
	return rootKeyStep{Next: "/welcome"}, v.LeaveFlash("/welcome", web.Flash{Tone: web.Good, Text: text + v.toldWords() + " " + result.Message})
}

// untoldWords is empty if every host knows of the person's latest revocation.
func (v *visit) untoldWords() string {
	untold, err := v.owner.UntoldHosts(v.Ctx)
	if err != nil {
		return v.Explain(err).Text
	}
	if len(untold) == 0 {
		return ""
	}
	var reasons []string
	for _, host := range untold {
		reasons = append(reasons, host.Words())
	}
	return "Your old passkey may still count at some places: " + strings.Join(reasons, "; ") + ". Pencil keeps trying to tell them."
}

func (v *visit) toldWords() string {
	if untold := v.untoldWords(); untold != "" {
		return untold
	}
	return "Every business and calendar that you have used knows that the old passkey no longer counts."
}

// A choiceGroup is how the choices of one topic are shown.
type choiceGroup struct {
	topic         person.Topic
	title, advice string
	// ticked is the default, and is false for what lets something be booked unasked.
	ticked bool
}

var choiceGroups = []choiceGroup{
	{person.TopicLimit, "Limits for your assistant", "Tick those that you want to keep. Each is signed again for the bookings that it has left.", false},
	{person.TopicRule, "Rules on your calendar", "Tick those that you want to keep.", false},
	{person.TopicMeeting, "Meetings that you organize", "Ticked ones go on. Any that you untick is called off for everyone.", true},
	{person.TopicYes, "Yeses that are not final", "Ticked ones stand. Any that you untick is taken back.", true},
	{person.TopicLostYes, "Yeses that will not count", "These are not final, and the others' calendars will refuse your old passkey's yes. Pencil takes each back, and asks its organizer to invite you again.", false},
	{person.TopicContact, "Contacts", "They can see when you are free. Untick any that you do not know, or whose calendar is not theirs, to remove them.", true},
	{person.TopicEmail, "E-mail address", "Businesses are given it, and Pencil writes to it. Untick it if it is not yours.", true},
}

func (g choiceGroup) among(choices []person.Choice) []person.Choice {
	return slices.DeleteFunc(slices.Clone(choices), func(c person.Choice) bool { return c.Topic != g.topic })
}
