package binding

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/cache"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/usp"
)

// Caller is who made a call: a key or a registered client, never a profile.
type Caller struct {
	// ID owns whatever the call creates. It can equal no SchCP principal.
	ID        string
	Mechanism usp.Mechanism
	// Thumbprint names the caller's key, under PlatformKeyPop and HTTPMessageSignature.
	Thumbprint string
	// Staff is the business's own token, on a call that only the business may make.
	Staff account.Token

	// profile is the only one that a registered client may present, if it has one.
	profile string
}

func keyHolder(mechanism usp.Mechanism, thumbprint string) Caller {
	return Caller{ID: "usp:key:" + thumbprint, Mechanism: mechanism, Thumbprint: thumbprint}
}

// Nonce is what makes a proof good for one call.
type Nonce struct {
	Value   string
	Expires time.Time
}

// incoming is a call as either transport delivered it.
type incoming struct {
	request *http.Request
	body    []byte
	// arguments is nil over REST.
	arguments               jsontext.Value
	profileURL              string
	authorization           usp.Authorization
	idempotencyKey, ifMatch string
	// resource is the id in the path, or the argument of the same name.
	resource string

	site   *Site
	method usp.Method
	now    time.Time
}

// Admission is what authenticating a call has shown.
type Admission struct {
	// Caller is zero on a public call.
	Caller Caller
	// Platform is the profile that the call names; nil if a public call named none.
	Platform *usp.Profile
	// Proof is the proof's nonce, while it is still to be spent. Only an
	// operation that SpendsProof sees one, and sets this to nil once it has.
	Proof *Nonce
	// IdempotencyKey is empty unless the caller sent one or signed the request.
	IdempotencyKey string
}

// gate decides who is calling.
type gate struct {
	store    document.Store
	profiles *fetcher[*usp.Profile]
	issuers  *fetcher[*issuerDocument]
	pairings cache.Lazy[[2]string, pairing]
}

func newGate(store document.Store, transport http.RoundTripper) *gate {
	return &gate{
		store: store, profiles: newFetcher(transport, usp.ParsePlatformProfile), issuers: newFetcher(transport, parseIssuerDocument),
		pairings: cache.NewLazy(10_000, cache.Count[[2]string, pairing]),
	}
}

func unauthenticated(code usp.Code, mechanism usp.Mechanism, content string) *usp.Error {
	return &usp.Error{Code: code, Mechanism: mechanism, Content: content}
}

const maxIdempotencyKey = 255

// admit authenticates a call and reads its platform's profile. Even with an
// error, the admission has any proof that is still to be spent.
func (g *gate) admit(ctx context.Context, in *incoming, keepProof bool) (a Admission, err error) {
	a.IdempotencyKey = in.idempotencyKey
	if len(a.IdempotencyKey) > maxIdempotencyKey {
		return a, usp.Errorf(usp.InvalidRequest, "An idempotency key may have at most %d bytes.", maxIdempotencyKey)
	}
	switch in.method.Access {
	case usp.BusinessOnly:
		a.Caller, err = byStaffToken(ctx, in)
		return a, err
	case usp.Public:
		if in.profileURL != "" {
			a.Platform, err = g.profile(ctx, in, false)
		}
		return a, err
	}
	if err := g.authenticate(ctx, in, &a); err != nil {
		return a, err
	}
	if proof := a.Proof; proof != nil && !keepProof {
		a.Proof = nil
		if err := g.spend(ctx, in, proof); err != nil {
			return a, err
		}
	}
	if a.Platform, err = g.profile(ctx, in, false); err != nil {
		return a, err
	}
	return a, g.pair(ctx, in, a.Caller)
}

func (g *gate) profile(ctx context.Context, in *incoming, refresh bool) (*usp.Profile, error) {
	if in.profileURL == "" {
		return nil, usp.Errorf(usp.InvalidProfileURL, "This call must name its platform's profile, in the %s header or in _meta.usp.profile.", usp.HeaderAgent)
	}
	return g.profiles.get(ctx, in.site, in.profileURL, in.now, refresh)
}

// authorizationHeader returns the scheme, in lower case, and the token of the Authorization header.
func (in *incoming) authorizationHeader() (scheme, token string) {
	scheme, token, _ = strings.Cut(in.request.Header.Get("Authorization"), " ")
	return strings.ToLower(scheme), strings.TrimSpace(token)
}

func byStaffToken(ctx context.Context, in *incoming) (Caller, error) {
	if scheme, secret := in.authorizationHeader(); scheme == "bearer" && in.site.Staff != nil {
		if token, found, err := in.site.Staff(ctx, secret); found || err != nil {
			return Caller{Staff: token}, err
		}
	}
	return Caller{}, usp.Errorf(usp.AuthenticationRequired, "Only the business may do this, with its desk token as a bearer token.")
}

// authenticate judges a call by the first kind of evidence that it brings. It
// never falls back on another, whatever mechanism the call declares.
func (g *gate) authenticate(ctx context.Context, in *incoming, a *Admission) (err error) {
	declared, proof := in.authorization.Mechanism, in.authorization.Proof
	switch declared {
	case "", usp.PlatformKeyPop, usp.ScopedCredential, usp.HTTPMessageSignature, usp.APIKey, usp.OAuth2Bearer, usp.MutualTLS:
	default:
		return usp.Errorf(usp.AuthenticationRequired, "That mechanism is not known here.")
	}
	scheme, token := in.authorizationHeader()
	// A proof inside a tool call speaks for that call, whatever token its connection has.
	if scheme != "bearer" && scheme != "dpop" || in.arguments != nil && proof != "" && !strings.HasPrefix(token, usp.CredentialPrefix) {
		token = ""
	}
	token = cmp.Or(in.authorization.Credential, token)
	h := in.request.Header
	switch {
	case strings.HasPrefix(token, usp.CredentialPrefix):
		err := byProofOrCredential(in, token, a)
		if err == nil && in.arguments == nil && a.Caller.Thumbprint != "" && scheme != "dpop" {
			return unauthenticated(usp.PopProofRequired, usp.PlatformKeyPop, "A credential that is bound to a key goes under the DPoP scheme, not Bearer.")
		}
		return err
	case token == "" && (proof != "" || declared == usp.PlatformKeyPop):
		return byProofOrCredential(in, "", a)
	case token != "":
		a.Caller, err = g.byToken(ctx, in, token)
		return err
	case h.Get("Signature") != "" || h.Get("Signature-Input") != "" || declared == usp.HTTPMessageSignature:
		return g.bySignature(ctx, in, a)
	}
	var known bool
	if a.Caller, known = byCertificate(in); known {
		return nil
	}
	var accepted []string
	for _, mechanism := range in.site.policy().Mechanisms {
		accepted = append(accepted, string(mechanism))
	}
	return usp.Errorf(usp.AuthenticationRequired, "This call must be authenticated, by one of: %s.", strings.Join(accepted, ", "))
}

func byProofOrCredential(in *incoming, credential string, a *Admission) (err error) {
	site := in.site
	verifier := usp.Verifier{Credentials: site.Credentials, OtherAudience: site.OtherProfileURL, Now: in.now}
	if in.method.Access == usp.Scoped {
		verifier.Resource = in.resource
	}
	if site.Nonces != nil {
		verifier.Nonces = site.Nonces(in.now)
	}
	if in.arguments == nil {
		verifier.Target = usp.RESTTarget(in.request.Method, site.Origin+in.request.URL.EscapedPath())
	} else if verifier.Target, err = usp.ToolTarget(in.method.Name, site.Origin+usp.ProfilePath, in.arguments); err != nil {
		return usp.Errorf(usp.InvalidRequest, "The arguments have no canonical form: %v", err)
	}
	shown, err := verifier.Verify(credential, in.authorization.Proof)
	if err != nil {
		return err
	}
	if shown.ProofID != "" {
		a.Proof = &Nonce{Value: shown.Thumbprint + shown.ProofID, Expires: in.now.Add(2*usp.ProofWindow + time.Second)}
	}
	if credential != "" && shown.Grant.Thumbprint == "" {
		a.Caller = Caller{ID: shown.Grant.Caller, Mechanism: usp.ScopedCredential}
	} else {
		a.Caller = keyHolder(usp.PlatformKeyPop, shown.Thumbprint)
	}
	return nil
}

func (g *gate) bySignature(ctx context.Context, in *incoming, a *Admission) error {
	message := sig.RequestMessage(in.request)
	message.Scheme, message.Authority, _ = strings.Cut(in.site.Origin, "://")
	signed, err := usp.VerifyRequest(message, in.body, in.now, func(kid string) ([]byte, error) {
		profile, err := g.profile(ctx, in, false)
		if err == nil && profile.Key(kid) == nil {
			profile, err = g.profile(ctx, in, true)
		}
		if err != nil {
			return nil, err
		}
		return profile.Key(kid), nil
	})
	if err != nil {
		return err
	}
	a.Caller = keyHolder(usp.HTTPMessageSignature, signed.Thumbprint)
	// The idempotency key is a signed write's only guard against replay.
	a.IdempotencyKey = cmp.Or(a.IdempotencyKey, "signature "+signed.Fingerprint)
	return nil
}

const spentProofs document.Collection[bool] = "usp-proof"

// spend records a proof as used, and refuses one that was used before.
func (g *gate) spend(ctx context.Context, in *incoming, proof *Nonce) (err error) {
	ctx = context.WithoutCancel(ctx)
	var fresh bool
	if in.site.UseNonce != nil {
		fresh, err = in.site.UseNonce(ctx, *proof)
	} else {
		key := hashHex([]byte(proof.Value))
		err = g.store.Atomically(ctx, in.site.ID, func(scope document.Scope) error {
			_, spent, err := spentProofs.Get(ctx, scope, key, in.now)
			fresh = !spent
			if err != nil || spent {
				return err
			}
			return spentProofs.Put(ctx, scope, key, true, proof.Expires)
		})
	}
	if err == nil && !fresh {
		return usp.Replayed()
	}
	return err
}
