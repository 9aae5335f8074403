package person

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/pencil-scheduling/pencil/schcp"
)

// A handover takes a person from their own computer to a home. The computer makes every call,
// and writes all that its key signs, so that the operator can have nothing else signed.

// The calls are POSTs below the desk API's prefix, at the origin of an operator's homes.
const (
	HandoverPath      = "/handover/"
	HandoverChallenge = HandoverPath + "challenge"
	HandoverBegin     = HandoverPath + "begin"
	HandoverStatus    = HandoverPath + "status"
	HandoverPiece     = HandoverPath + "piece"
	HandoverFinish    = HandoverPath + "finish"
	// HandoverLeft takes a Leaving, from wherever the person has gone.
	HandoverLeft = HandoverPath + "left"
	// PhonePath, followed by a ticket, is the page that the phone opens.
	PhonePath = "/phone/"
	// PieceSize is how many bytes of a file one request carries.
	PieceSize = 512 << 10
)

// Pass is a way to get a home, and its secret.
type Pass struct {
	Way    string `json:"way"`
	Secret string `json:"secret"`
}

// HandoverOpening asks for a home, with the answer to a challenge.
type HandoverOpening struct {
	Pass      Pass      `json:"pass"`
	Root      schcp.JWK `json:"root"`
	Challenge string    `json:"challenge"`
	Signature []byte    `json:"signature"`
	// Export has only the person's name, zone and calendar, and their key's revocations.
	Export []byte `json:"export"`
}

// HandoverOffer is the home that they would have. Its calendar is their present one, if it can use that.
type HandoverOffer struct {
	Ticket   string    `json:"ticket"`
	Agent    schcp.JWK `json:"agent"`
	Calendar string    `json:"calendar"`
}

// HandoverCall is each later call. The phone has the ticket too, but not the pass.
type HandoverCall struct {
	Ticket string `json:"ticket"`
	Pass   Pass   `json:"pass"`
	// Grant lets the status be told after the ticket has expired.
	Grant string `json:"grant,omitzero"`
	// Piece is the one with this Number, of so many that make up a Handover.
	Pieces int    `json:"pieces,omitzero"`
	Number int    `json:"number,omitzero"`
	Piece  []byte `json:"piece,omitzero"`
}

// HandoverState says how far a handover is.
type HandoverState struct {
	// Passkey is the public key of the phone's, once that is made.
	Passkey *schcp.JWK `json:"passkey,omitzero"`
	Done    bool       `json:"done,omitzero"`
	// Notes are what the person should know once it is done.
	Notes string `json:"notes,omitzero"`
}

// A Handover is what the person's key has signed for their home, and their records.
type Handover struct {
	Grant       string   `json:"grant"`
	OfPasskeys  string   `json:"of_passkeys"`
	Revocations []string `json:"revocations,omitempty"`
	// Signed has the standing mandate, and each limit, rule and meeting.
	Signed []Signature `json:"signed"`
	// Addresses has the signature of the calendar's address for each contact, by their principal.
	Addresses map[string][]byte `json:"addresses,omitempty"`
	// CalendarToken opens the desk of a calendar that they keep.
	CalendarToken string `json:"calendar_token,omitzero"`
	Export        []byte `json:"export,omitzero"`
}

// Leaving tells a home that its person's key has ended its passkey.
type Leaving struct {
	OfPasskeys string `json:"of_passkeys"`
}

// MatchingCode is what both screens show. Its 60 bits stand for the passkey, its person and its origin.
func MatchingCode(homes, principal string, passkey schcp.JWK) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "pencil phone\n%s\n%s\n%s\n%s", homes, principal, passkey.X, passkey.Y))
	return inGroups(codeEncoding.EncodeToString(sum[:])[:12])
}

// handoverOf is undone by Receive.
func handoverOf(k Rekeyed) Handover {
	h := Handover{Grant: k.grant, OfPasskeys: k.ofPasskeys, Revocations: k.signature.Revocations, Signed: k.signature.Parts, Addresses: map[string][]byte{}}
	for i, part := range k.Prepared.Consent.Parts {
		if meeting := part.Action.TakeOver; meeting != nil {
			h.Signed[i].Contract = meeting.Contract
		}
	}
	for i, signature := range k.addresses {
		h.Addresses[k.Contacts[i].Principal] = signature
	}
	return h
}

var errBadHandover = Malformed("what the computer sent is not signed by this person for this passkey")

// Receive checks a Handover at a home, given what ReadExport returned for its export, the phone's passkey and the home's calendar.
func (p *Person) Receive(h Handover, r *Records, device NewDevice, calendar string) (Rekeyed, error) {
	principal := r.Profile.Principal
	grant, grantErr := schcp.VerifyGrant(h.Grant)
	ofPasskeys, serialErr := schcp.VerifyRevocation(h.OfPasskeys)
	key, keyErr := device.Passkey.DeviceKey()
	if errors.Join(grantErr, serialErr, keyErr) != nil {
		return Rekeyed{}, errBadHandover
	}
	claims := grant.Claims()
	forThis := claims.Issuer == principal && claims.DeviceJWK == key.JWK() && claims.Origin == p.URL.String()
	isForeign := func(jws string) bool { return !isRootsRevocation(jws, principal) }
	if !forThis || ofPasskeys.Claims().LowestSerial != claims.Serial || isForeign(h.OfPasskeys) || slices.ContainsFunc(h.Revocations, isForeign) {
		return Rekeyed{}, errBadHandover
	}
	all := &Consent{ID: rand.Text(), Principal: principal}
	k := Rekeyed{grant: h.Grant, ofPasskeys: h.OfPasskeys, signature: Signature{Revocations: h.Revocations}, Rekeying: Rekeying{
		Device: &device, Serial: claims.Serial, Prepared: &Prepared{Consent: all, Key: claims.IssuerJWK},
		Contacts: r.Profile.Contacts, Email: r.Profile.Details.Email, NewCalendar: calendar,
	}}
	for _, signed := range h.Signed {
		action, known := map[Kind]Action{
			KindStanding: {}, KindLimits: {}, KindRule: {AddRule: &addRule{}}, KindMeeting: {TakeOver: &takeOver{signed.Contract}},
		}[signed.Kind]
		if !known || cmp.Or(signed.Mandate, signed.Rule) == "" || !signed.isBy(principal) {
			return Rekeyed{}, errBadHandover
		}
		all.Parts = append(all.Parts, &Consent{ID: signed.ID, Kind: signed.Kind, Action: action})
		k.signature.Parts = append(k.signature.Parts, signed)
	}
	for _, contact := range k.Contacts {
		k.addresses = append(k.addresses, h.Addresses[contact.Principal])
	}
	return k, nil
}
