package oauth

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// raceLife is how long a replaced refresh token is taken for the client's own
// second try, and not for a sign of theft.
const raceLife = time.Minute

var (
	errNoGrant = refuse("invalid_grant", "this code or refresh token is unknown, has expired or was revoked; connect again")
	errRaced   = refuse("invalid_grant", "this refresh token has just been replaced; use the new one")
	errReused  = refuse("invalid_grant", "this code or refresh token was used before, so its connection is ended; connect again")
)

type tokens struct {
	Access    string `json:"access_token"`
	Type      string `json:"token_type"`
	ExpiresIn int    `json:"expires_in"`
	Refresh   string `json:"refresh_token"`
	Scope     string `json:"scope"`
}

// readForm reads a request to the token or revocation endpoint, which must have some parameters.
func readForm(r *http.Request, required ...string) (url.Values, error) {
	if r.ParseForm() != nil || len(r.PostForm) == 0 {
		return nil, refuse("invalid_request", "send the parameters in the body, as application/x-www-form-urlencoded")
	}
	form := r.PostForm
	// Some libraries send a client's id as a user name, even if it has no secret.
	if user, _, ok := r.BasicAuth(); ok && !form.Has("client_id") {
		id, _ := url.QueryUnescape(user) // One that cannot be read is missing.
		form.Set("client_id", id)
	}
	for _, name := range required {
		if len(form[name]) != 1 || form.Get(name) == "" {
			return nil, refuse("invalid_request", "the request needs exactly one "+name)
		}
	}
	return form, nil
}

func (s Server) token(r *http.Request) (any, error) {
	form, err := readForm(r, "grant_type")
	if err != nil {
		return nil, err
	}
	if !s.isResource(form["resource"]) {
		return nil, refuse("invalid_target", "the only resource here is "+s.Resource())
	}
	switch form.Get("grant_type") {
	case "authorization_code":
		if _, err := readForm(r, "client_id", "code", "code_verifier"); err != nil {
			return nil, err
		}
		return s.exchange(r.Context(), form.Get("code"), form, (*record).redeem)
	case "refresh_token":
		if _, err := readForm(r, "refresh_token"); err != nil {
			return nil, err
		}
		return s.exchange(r.Context(), form.Get("refresh_token"), form, (*record).rotate)
	}
	return nil, refuse("unsupported_grant_type", "grant_type is authorization_code or refresh_token")
}

// exchange applies a grant's rule to the connection that a secret names, in one transaction.
func (s Server) exchange(ctx context.Context, secret string, form url.Values, grant func(*record, url.Values, time.Time) (tokens, *refusal)) (tokens, error) {
	var issued tokens
	refused := errNoGrant
	err := s.withRecord(ctx, secret, func(scope document.Scope, r record, now time.Time) error {
		if r.Resource != s.Resource() || form.Has("client_id") && form.Get("client_id") != r.Client.ID {
			return nil
		}
		issued, refused = grant(&r, form, now)
		switch refused {
		case nil:
			return records.Put(ctx, scope, key(r.ID), r, now.Add(idleLife))
		case errReused:
			return records.Delete(ctx, scope, key(r.ID))
		}
		return nil
	})
	if err == nil && refused != nil {
		return tokens{}, refused
	}
	return issued, err
}

// withRecord runs change in a transaction, if a secret names a connection.
func (s Server) withRecord(ctx context.Context, secret string, change func(document.Scope, record, time.Time) error) error {
	among, found, err := s.Find(ctx, secret)
	if err != nil || !found {
		return err
	}
	// This first look keeps strangers from taking the lock for writing.
	if _, found, err := records.Get(ctx, among.Store.Scope(among.Scope), key(secret), among.Now()); err != nil || !found {
		return err
	}
	return among.Store.Atomically(ctx, among.Scope, func(scope document.Scope) error {
		now := among.Now()
		r, found, err := records.Get(ctx, scope, key(secret), now)
		if err != nil || !found {
			return err
		}
		return change(scope, r, now)
	})
}

// redeem takes the code. A second use ends the connection only if it has the
// verifier too, since the code alone is in the browser's history.
func (r *record) redeem(form url.Values, now time.Time) (tokens, *refusal) {
	switch {
	case !r.Code.is(form.Get("code"), now, codeLife):
		return tokens{}, errNoGrant
	case oauth2.S256ChallengeFromVerifier(form.Get("code_verifier")) != r.Challenge:
		return tokens{}, refuse("invalid_grant", "the code_verifier does not match the code_challenge")
	case form.Has("redirect_uri") && form.Get("redirect_uri") != r.Redirect:
		return tokens{}, refuse("invalid_grant", "the code was sent to another redirect_uri")
	case r.Family != "":
		return tokens{}, errReused
	}
	family, hash := account.NewSecret(r.ID + separator)
	r.Family = hash
	return r.issue(family, now), nil
}

// rotate replaces the refresh token. An older one of its family shows that two parties have had it.
func (r *record) rotate(form url.Values, now time.Time) (tokens, *refusal) {
	token := form.Get("refresh_token")
	switch {
	case schcp.Hash(familyOf(token)) != r.Family:
		return tokens{}, errNoGrant
	case r.Replaced.is(token, now, raceLife):
		return tokens{}, errRaced
	case schcp.Hash(token) != r.Refresh:
		return tokens{}, errReused
	}
	r.Replaced = lasting{r.Refresh, now}
	return r.issue(familyOf(token), now), nil
}

func familyOf(refreshToken string) string {
	return refreshToken[:max(0, strings.LastIndex(refreshToken, separator))]
}

func (r *record) issue(family string, now time.Time) tokens {
	access, accessHash := account.NewSecret(r.ID + separator)
	refresh, refreshHash := account.NewSecret(family + separator)
	r.Access = [2]lasting{{accessHash, now}, r.Access[0]}
	r.Refresh = refreshHash
	return tokens{access, "Bearer", int(accessLife.Seconds()), refresh, toolsScope + " " + offlineScope}
}

// revoke ends the connection of either kind of token. As RFC 7009 says, an unknown one is no error.
func (s Server) revoke(request *http.Request) (any, error) {
	form, err := readForm(request, "token")
	if err != nil {
		return nil, err
	}
	ctx, token := request.Context(), form.Get("token")
	return struct{}{}, s.withRecord(ctx, token, func(scope document.Scope, r record, _ time.Time) error {
		hash := schcp.Hash(token)
		if hash != r.Access[0].Hash && hash != r.Access[1].Hash && schcp.Hash(familyOf(token)) != r.Family {
			return nil
		}
		return records.Delete(ctx, scope, key(r.ID))
	})
}
