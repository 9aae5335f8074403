package schcp_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

const passkeyPage = `<!doctype html><title>Passkey</title><script>
const text = (buffer) => btoa(String.fromCharCode(...new Uint8Array(buffer)));
let credential;
async function create() {
  credential = await navigator.credentials.create({publicKey: {
    rp: {id: location.hostname, name: "Test"}, user: {id: new Uint8Array(16), name: "sam", displayName: "Sam"}, challenge: new Uint8Array(32),
    pubKeyCredParams: [{type: "public-key", alg: -7}], authenticatorSelection: {userVerification: "required"},
  }});
  return text(credential.response.getPublicKey());
}
async function get(challenge) {
  const {response} = await navigator.credentials.get({publicKey: {
    challenge: Uint8Array.from(atob(challenge), (c) => c.charCodeAt(0)), userVerification: "required",
    allowCredentials: [{type: "public-key", id: credential.rawId}],
  }});
  return JSON.stringify({Signature: text(response.signature), AuthenticatorData: text(response.authenticatorData), ClientDataJSON: text(response.clientDataJSON)});
}
</script>`

func TestChromiumsAssertionsSign(t *testing.T) {
	g := newWorld(t, instant).guest()
	browser := browsertest.New(t)
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, passkeyPage) }))
	defer page.Close()
	origin := strings.Replace(page.URL, "127.0.0.1", "me.localhost", 1)
	browser.AddAuthenticator()
	browser.Open(origin)

	spki := must.Value(base64.StdEncoding.DecodeString(browsertest.Eval[string](browser, "create()")))(t)
	grant := must.Value(schcp.VerifyGrant(must.Value(schcp.SignGrant(g.person, schcp.GrantClaims{
		Serial: 1, IssuedAt: schcp.SecondsAt(g.Clock.Now()), Expires: schcp.SecondsAt(at(99, 0)),
		DeviceJWK: must.Value(schcp.ParseDeviceKey(spki))(t).JWK(), RPID: "me.localhost", Origin: origin,
	}))(t)))(t)
	ask := func(challenge []byte) (assertion schcp.Assertion) {
		answer := browsertest.Eval[string](browser, fmt.Sprintf("get(%q)", base64.StdEncoding.EncodeToString(challenge)))
		must.OK(t, json.Unmarshal([]byte(answer), &assertion))
		return assertion
	}

	// Each has an even chance of a high s, and some chance of a further member in its client data.
	for range 24 {
		prompt := must.Value(grant.Prepare(g.preparedStanding()))(t)
		must.OK(t, g.use(must.Value(prompt.Attach(ask(prompt.Challenge())))(t)[0]))
	}

	holds := must.Value(g.standing().HoldBatch(ctx, []schcp.HoldRequest{{Service: "cut", Start: at(1, 9)}, {Service: "cut", Start: at(1, 10)}}))(t)
	prompt := must.Value(grant.Prepare(g.preparedYes(holds[0].Offer), g.preparedYes(holds[1].Offer)))(t)
	if _, err := prompt.Attach(ask([]byte("the challenge for signing in"))); err == nil {
		t.Error("an assertion from signing in was attached")
	}
	for i, yes := range must.Value(prompt.Attach(ask(prompt.Challenge())))(t) {
		b := must.Value(g.bare.Under(yes).Confirm(ctx, holds[i].Offer, schcp.ConfirmRequest{Guest: sam}))(t)
		equal(t, "the status", b.Status, schcp.StatusConfirmed)
		g.wantVerified(b.Evidence(yes), "signed this exact offer", origin)
	}

	// The browser lets another origin with the same rpId use the passkey. The grant does not.
	elsewhere := grant.Claims()
	elsewhere.Origin = "https://me.localhost"
	other := must.Value(schcp.VerifyGrant(must.Value(schcp.SignGrant(g.person, elsewhere))(t)))(t)
	prompt = must.Value(other.Prepare(g.preparedStanding()))(t)
	if _, err := prompt.Attach(ask(prompt.Challenge())); err == nil || !strings.Contains(err.Error(), "another origin") {
		t.Errorf("an assertion from another origin than the grant's gave %v", err)
	}
}
