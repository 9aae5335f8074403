package binding

import (
	"context"
	"crypto"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/usp"
)

func hashHex(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// registered finds the client that match picks. Hashes are compared, so the time
// taken says nothing about a key.
func registered(in *incoming, mechanism usp.Mechanism, match func(host.USPClient) bool) (Caller, bool) {
	for _, client := range in.site.Clients {
		if match(client) {
			return Caller{ID: "usp:client:" + client.ID, Mechanism: mechanism, profile: client.Profile}, true
		}
	}
	return Caller{}, false
}

func byCertificate(in *incoming) (Caller, bool) {
	state := in.request.TLS
	if state == nil || len(state.PeerCertificates) == 0 {
		return Caller{}, false
	}
	// The handshake has shown that the peer holds the certificate's key.
	leaf := state.PeerCertificates[0]
	if in.now.Before(leaf.NotBefore) || in.now.After(leaf.NotAfter) {
		return Caller{}, false
	}
	hash := hashHex(leaf.Raw)
	return registered(in, usp.MutualTLS, func(c host.USPClient) bool { return c.CertificateHash == hash })
}

func (g *gate) byToken(ctx context.Context, in *incoming, token string) (Caller, error) {
	hash := hashHex([]byte(token))
	if caller, ok := registered(in, usp.APIKey, func(c host.USPClient) bool { return c.APIKeyHash == hash }); ok {
		return caller, nil
	}
	if in.site.OAuthIssuer == "" || strings.Count(token, ".") != 2 {
		return Caller{}, unauthenticated(usp.AuthenticationRequired, usp.APIKey, "The API key or token is not known here.")
	}
	// Keys may have been rotated since they were fetched.
	for _, refresh := range []bool{false, true} {
		keys, err := g.issuerKeys(ctx, in, refresh)
		if err != nil {
			return Caller{}, &usp.Error{Code: usp.ServiceUnavailable, Content: "The token's issuer cannot be reached.", RetryAfter: failureKeep}
		}
		verified, err := oidc.NewVerifier(in.site.OAuthIssuer, &oidc.StaticKeySet{PublicKeys: keys}, &oidc.Config{
			ClientID: in.site.OAuthAudience, Now: func() time.Time { return in.now },
			SupportedSigningAlgs: []string{oidc.RS256, oidc.PS256, oidc.ES256, oidc.ES384, oidc.EdDSA},
		}).Verify(ctx, token)
		if err == nil {
			return tokenHolder(verified)
		}
	}
	return Caller{}, unauthenticated(usp.AuthenticationRequired, usp.OAuth2Bearer, "The token has expired, or its signature, issuer or audience is wrong.")
}

func tokenHolder(token *oidc.IDToken) (Caller, error) {
	var claims struct {
		Bound any `json:"cnf"`
	}
	// A token bound to a key must never pass as a bearer token.
	if err := token.Claims(&claims); err != nil || token.Subject == "" || claims.Bound != nil {
		return Caller{}, unauthenticated(usp.AuthenticationRequired, usp.OAuth2Bearer, "The token must have a sub and no cnf.")
	}
	return Caller{ID: "usp:oauth:" + hashHex([]byte(token.Issuer+"\n"+token.Subject)), Mechanism: usp.OAuth2Bearer}, nil
}

// issuerDocument is an OAuth server's metadata, or the key set that it points to.
type issuerDocument struct {
	Issuer  string           `json:"issuer"`
	KeysURL string           `json:"jwks_uri"`
	Keys    []jsontext.Value `json:"keys"`
	public  []crypto.PublicKey
}

func parseIssuerDocument(data []byte) (*issuerDocument, error) {
	var d issuerDocument
	if err := json.Unmarshal(data, &d); err != nil {
		return nil, err
	}
	for _, raw := range d.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(raw) == nil && key.IsPublic() && key.Use != "enc" {
			d.public = append(d.public, key.Key)
		}
	}
	return &d, nil
}

func (g *gate) issuerKeys(ctx context.Context, in *incoming, refresh bool) ([]crypto.PublicKey, error) {
	issuer := in.site.OAuthIssuer
	u, err := url.Parse(strings.TrimSuffix(issuer, "/"))
	if err != nil {
		return nil, err
	}
	for _, address := range []string{
		u.String() + "/.well-known/openid-configuration",
		u.Scheme + "://" + u.Host + "/.well-known/oauth-authorization-server" + u.Path,
	} {
		if metadata, err := g.issuers.get(ctx, in.site, address, in.now, false); err == nil && metadata.Issuer == issuer {
			set, err := g.issuers.get(ctx, in.site, metadata.KeysURL, in.now, refresh)
			if err != nil {
				return nil, err
			}
			return set.public, nil
		}
	}
	return nil, errors.New("the issuer publishes no metadata")
}
