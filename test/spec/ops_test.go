package spec

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/schcp"
)

// input has the members of every op's input.
type input struct {
	Type           string              `json:"type"`
	JSON           string              `json:"json"`
	JWK            jsontext.Value      `json:"jwk"`
	JWS            string              `json:"jws"`
	Seconds        int                 `json:"seconds"`
	Label          string              `json:"label"`
	Price          schcp.Money         `json:"price"`
	PerPerson      bool                `json:"per_person"`
	PartySize      int                 `json:"party_size"`
	Fees           []schcp.Fee         `json:"fees"`
	Host           string              `json:"host"`
	Method         string              `json:"method"`
	URL            string              `json:"url"`
	Headers        [][2]string         `json:"headers"`
	Body           string              `json:"body"`
	Mandate        string              `json:"mandate"`
	IdempotencyKey string              `json:"idempotency_key"`
	AgentKey       string              `json:"agent_key"`
	Nonce          string              `json:"nonce"`
	Chain          string              `json:"chain"`
	Holder         string              `json:"holder"`
	Action         schcp.Action        `json:"action"`
	Service        string              `json:"service"`
	Slot           schcp.Slot          `json:"slot"`
	Total          *schcp.Money        `json:"total"`
	OfferHash      string              `json:"offer_hash"`
	Release        bool                `json:"release"`
	Discovery      jsontext.Value      `json:"discovery"`
	Operator       jsontext.Value      `json:"operator"`
	Request        schcp.HoldRequest   `json:"request"`
	Hold           jsontext.Value      `json:"hold"`
	Requests       []schcp.HoldRequest `json:"requests"`
	Batch          jsontext.Value      `json:"batch"`
	Response       jsontext.Value      `json:"response"`
	After          string              `json:"after"`
	Offer          string              `json:"offer"`
	Contract       string              `json:"contract"`
	Acceptances    []string            `json:"acceptances"`
	Template       string              `json:"template"`
	Claims         jsontext.Value      `json:"claims"`
	Contacts       schcp.Contacts      `json:"contacts"`
	Zone           string              `json:"zone"`
	GuestName      string              `json:"guest_name"`
	Title          string              `json:"title"`
	Reader         string              `json:"reader"`
	Offers         []string            `json:"offers"`
}

// run is one vector's run. A fault in what is not under test ends it through need.
type run struct {
	*testing.T
	*world
}

func (r run) need(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

var ops = map[string]func(run, input) (any, error){
	"principal": func(_ run, in input) (any, error) {
		key, err := sig.ParseJWK(in.JWK)
		return schcp.Principal(key), err
	},
	"hash": func(_ run, in input) (any, error) { return schcp.Hash(in.JWS), nil },
	"duration": func(_ run, in input) (any, error) {
		return schcp.Duration(time.Duration(in.Seconds) * time.Second), nil
	},
	"quote": func(_ run, in input) (any, error) {
		return schcp.Quote(in.Label, in.Price, in.PerPerson, in.PartySize, in.Fees)
	},
	"verify_request": func(r run, in input) (any, error) {
		_, err := schcp.VerifyRequest(in.request(), []byte(in.Body), in.Host, r.Now)
		return true, err
	},
	"discover": func(r run, in input) (any, error) {
		_, err := r.client(in.Discovery, in.Operator, "").Discover(r.Context(), in.URL)
		return true, err
	},
	"check_batch": func(r run, in input) (any, error) {
		_, err := r.host(in, in.Batch).HoldBatch(r.Context(), in.Requests)
		return true, err
	},
	"check_hold": func(r run, in input) (any, error) {
		_, err := r.host(in, in.Hold).Hold(r.Context(), in.Request)
		return true, err
	},
	"check_webhook": func(r run, in input) (any, error) {
		_, err := r.host(in, nil).CheckWebhook(in.request())
		return true, err
	},
	"verify_revocation": func(r run, in input) (any, error) {
		revocation, err := schcp.VerifyRevocation(in.JWS)
		if err != nil {
			return nil, err
		}
		return true, revocation.Current(r.Now)
	},
	"decode": run.decode, "sign_request": run.signRequest, "verify_mandate": run.verifyMandate, "allows": run.allows,
	"check_booking": run.checkBooking, "check_contract": run.checkContract, "check_acceptances": run.checkAcceptances, "text": run.text,
}

func (r run) decode(in input) (any, error) {
	return true, schcp.Decode([]byte(in.JSON), map[string]any{
		"AvailabilityRequest": new(schcp.AvailabilityRequest), "ChangeOfferRequest": new(schcp.ChangeOfferRequest),
		"ConfirmRequest": new(schcp.ConfirmRequest), "Discovery": new(schcp.Discovery), "Guest": new(schcp.Guest),
		"HoldRequest": new(schcp.HoldRequest), "OfferClaims": new(schcp.OfferClaims), "ParticipantRequest": new(schcp.ParticipantRequest),
		"Place": new(schcp.Place), "PriceLine": new(schcp.PriceLine), "ProposalResponse": new(schcp.ProposalResponse),
		"Reconfirm": new(schcp.Reconfirm), "RevocationRequest": new(schcp.RevocationRequest), "Slot": new(schcp.Slot), "Window": new(schcp.Window),
		"HoldBatchRequest": new(schcp.HoldBatchRequest),
	}[in.Type])
}

func (r run) key(name string) *schcp.PrivateKey {
	seed, err := sig.DecodeBase64(r.Keys[name].D)
	r.need(err)
	return sig.Ed25519FromSeed([32]byte(seed))
}

func (in input) request() *http.Request {
	request := httptest.NewRequest(in.Method, in.URL, strings.NewReader(in.Body))
	for _, header := range in.Headers {
		request.Header.Add(header[0], header[1])
	}
	return request
}

// signRequest gives the vector's nonce and spelling of the key to what the SDK
// signed, since those two are the signer's to choose, and signs that again.
func (r run) signRequest(in input) (any, error) {
	request, key := in.request(), r.key("agent")
	r.need(schcp.SignRequest(request, []byte(in.Body), key, in.Mandate, in.IdempotencyKey, r.Now))
	signatures, err := sig.ParseHTTPSignatures(request.Header)
	r.need(err)
	r.need(signatures[0].Verify(key.Public(), sig.RequestMessage(request)))
	signatures[0].Nonce = in.Nonce
	request.Header.Set(schcp.HeaderAgentKey, in.AgentKey)
	r.need(sig.SignHTTP(key, sig.RequestMessage(request), signatures[0].Label, signatures[0].Params))
	return signedRequest{request.Header.Get("Content-Digest"), request.Header.Get("Signature-Input"), request.Header.Get("Signature"), ""}, nil
}

type signedRequest struct {
	Digest    string `json:"content_digest,omitzero"`
	Input     string `json:"signature_input"`
	Signature string `json:"signature"`
	Base      string `json:"base"`
}

// withBase adds the expected base if that is what was signed. The signer does not show its own.
func (s signedRequest) withBase(r run, expected jsontext.Value) signedRequest {
	var want signedRequest
	r.need(json.Unmarshal(expected, &want))
	if s.Signature == "schcp=:"+base64.StdEncoding.EncodeToString(r.key("agent").Sign([]byte(want.Base)))+":" {
		s.Base = want.Base
	}
	return s
}

func (r run) verifyMandate(in input) (any, error) {
	mandate, err := schcp.VerifyMandate(in.Chain)
	if err != nil {
		return nil, err
	}
	return struct {
		Principal string        `json:"principal"`
		Consent   schcp.Consent `json:"consent"`
		Disclosed schcp.Guest   `json:"disclosed,omitzero"`
	}{mandate.Principal(), mandate.Consent(), mandate.Disclosed()}, cmp.Or(mandate.HeldBy(r.key(in.Holder).Public()), mandate.Current(r.Now))
}

func (r run) allows(in input) (any, error) {
	mandate, err := schcp.VerifyMandate(in.Chain)
	r.need(err)
	return true, mandate.Allows(schcp.Use{
		Action: in.Action, Host: in.Host, Now: r.Now, Service: in.Service, Slot: in.Slot,
		Total: in.Total, Offers: []string{in.OfferHash}, Release: in.Release,
	})
}

// canned answers in memory: discovery with one document, and anything else with another, or a 404.
type canned struct{ discovery, answer jsontext.Value }

func (c canned) RoundTrip(request *http.Request) (*http.Response, error) {
	response, body := httptest.NewRecorder(), c.answer
	if request.URL.Path == schcp.DiscoveryPath {
		body = c.discovery
	}
	if response.Header().Set(schcp.HeaderVersion, schcp.Version); body == nil {
		response.WriteHeader(http.StatusNotFound)
	}
	response.Body.Write(body)
	return response.Result(), nil
}

func (r run) client(discovery, answer jsontext.Value, mandate string) agent.Client {
	return agent.Client{
		Key: r.key("agent"), Mandate: mandate, Attempts: 1,
		HTTP: &http.Client{Transport: canned{discovery, answer}}, Now: func() time.Time { return r.Now },
	}
}

// host is the SDK's view of the vector's host, which gives one answer to every call.
func (r run) host(in input, answer jsontext.Value) *agent.Host {
	standing, err := schcp.SignMandate(r.key("guest"), agent.Standing(r.key("agent").Public(), r.Now))
	r.need(err)
	host, err := r.client(r.Hosts[in.Host], answer, cmp.Or(in.Mandate, standing)).Discover(r.Context(), in.Host)
	r.need(err)
	return host
}

func (r run) offer(jws string) *schcp.VerifiedOffer {
	claims, err := schcp.UnverifiedOffer(jws)
	r.need(err)
	offer, err := r.host(input{Host: claims.Host.ID}, nil).VerifyOffer(r.Context(), jws)
	r.need(err)
	return offer
}

func (r run) checkBooking(in input) (_ any, err error) {
	host := r.host(in, in.Response)
	if in.After == "read" {
		_, err = host.Booking(r.Context(), "b1")
		return true, err
	}
	offer := agent.Offer{JWS: in.Offer, Terms: r.offer(in.Offer).Claims()}
	if in.After == "confirm" {
		_, err = host.Confirm(r.Context(), offer, schcp.ConfirmRequest{Guest: schcp.Guest{Name: "Noor"}})
	} else {
		_, err = host.AcceptChange(r.Context(), offer)
	}
	return true, err
}

func (r run) checkContract(in input) (any, error) {
	contract, err := schcp.VerifyMeeting(in.Contract)
	if err == nil {
		err = contract.Current(r.Now)
	}
	if err == nil && in.Offer != "" {
		_, err = contract.CheckOffer(r.offer(in.Offer).Claims(), schcp.Hash(in.Offer))
	}
	return true, err
}

func (r run) checkAcceptances(in input) (any, error) {
	contract, err := schcp.VerifyMeeting(in.Contract)
	r.need(err)
	_, err = contract.CheckAcceptances(in.Acceptances, r.Now)
	return true, err
}

func claimsOf[T any](r run, in input) (claims T) {
	r.need(schcp.Decode(in.Claims, &claims))
	return claims
}

func (r run) text(in input) (any, error) {
	switch in.Template {
	case "mandate":
		return schcp.MandateText(claimsOf[schcp.MandateClaims](r, in), in.Zone), nil
	case "rule":
		return schcp.RuleText(claimsOf[schcp.RuleClaims](r, in), in.Contacts), nil
	case "meeting":
		var offers []*schcp.VerifiedOffer
		for _, jws := range in.Offers {
			offers = append(offers, r.offer(jws))
		}
		return schcp.MeetingText(claimsOf[schcp.MeetingClaims](r, in), schcp.Reader{Principal: in.Reader, Contacts: in.Contacts, Timezone: in.Zone}, offers...), nil
	}
	offer := claimsOf[schcp.OfferClaims](r, in)
	return map[string]string{
		"offer": schcp.OfferText(offer), "cancel": schcp.CancelText(offer),
		"participant": schcp.ParticipantText(offer, in.Contacts), "acceptance": schcp.AcceptanceText(offer, in.GuestName, in.Contacts),
		"suggestion": schcp.SuggestionText(offer, in.Title, in.GuestName, in.Contacts),
	}[in.Template], nil
}
