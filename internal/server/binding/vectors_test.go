package binding_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/server/binding"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
	"github.com/pencil-scheduling/pencil/usp"
)

type vector struct {
	ID        string   `json:"id"`
	Code      usp.Code `json:"reject_code"`
	Proof     string   `json:"proof"`
	Mechanism string   `json:"declared_mechanism"`
	Canonical struct {
		Params jsontext.Value `json:"params"`
		JCS    string         `json:"jcs"`
		Digest string         `json:"usp_p"`
	} `json:"canonicalization"`
	Key struct {
		Thumbprint string `json:"jkt"`
	} `json:"key"`
	Credential usp.Credential `json:"credential"`
	Claims     struct {
		Method   string `json:"usp_m"`
		Digest   string `json:"usp_p"`
		IssuedAt int64  `json:"iat"`
		Nonce    string `json:"nonce"`
	} `json:"expected_claims"`
}

// business is the one that the vectors were made for. It answers each call with its caller.
type business struct {
	http.Handler
	site binding.Site
	now  time.Time
}

// RoundTrip stands in for the internet, where the vectors' profile does not exist.
func (*business) RoundTrip(*http.Request) (*http.Response, error) {
	profile := `{"usp":{"version":"2026-08-20","capabilities":{"` + usp.CapBookings + `":[{"version":"2026-08-20"}]}}}`
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(profile))}, nil
}

func answerWithCaller[R any](_ context.Context, call *binding.Call[struct{}], _ *R) (*usp.BookingResponse, error) {
	if call.IfMatch == "break" {
		return nil, errors.New("the disk at /secret is full")
	}
	return &usp.BookingResponse{Booking: &usp.Booking{Notes: call.Caller.Thumbprint}}, nil
}

func newBusiness(t *testing.T) *business {
	t.Helper()
	b := &business{now: time.Unix(1789200000, 0)}
	db, err := store.Open(t.Context(), storetest.SQLite(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	b.site = binding.Site{Origin: "https://business.example.com", Capabilities: usp.Declare(usp.CapBookings)}
	say, log := func(*usp.BookingResponse) string { return "done" }, slog.New(slog.DiscardHandler)
	front := server.New(server.Options{Log: log, Now: func() time.Time { return b.now }})
	front.MountOrigin(&url.URL{Scheme: "https", Host: "business.example.com"}, "usp", binding.New(binding.Config[struct{}]{
		Operations: []binding.Operation[struct{}]{
			binding.Op(usp.CreateBooking, binding.About{}, answerWithCaller[usp.CreateBookingRequest], say),
			binding.Op(usp.CancelBooking, binding.About{}, answerWithCaller[usp.CancelRequest], say),
			binding.Op(usp.ListServices, binding.About{}, answerWithCaller[usp.ListServicesRequest], say),
		},
		Resolve: func(*http.Request) (*binding.Site, struct{}, error) { return &b.site, struct{}{}, nil },
		Store:   db, Now: func() time.Time { return b.now }, Log: log, Transport: b,
	}), "/usp/")
	b.Handler = front
	return b
}

func (b *business) post(t *testing.T, path, body string) *httptest.ResponseRecorder {
	t.Helper()
	r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, b.site.Origin+path, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	w := httptest.NewRecorder()
	b.ServeHTTP(w, r)
	return w
}

// call puts an authorization into a vector's arguments, and returns the caller or the error.
func (b *business) call(t *testing.T, tool string, params jsontext.Value, authorization usp.Authorization) (caller string, code usp.Code) {
	t.Helper()
	var arguments map[string]any
	if err := json.Unmarshal(params, &arguments); err != nil {
		t.Fatal(err)
	}
	arguments["_meta"].(map[string]any)["usp"].(map[string]any)["authorization"] = authorization
	body, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": map[string]any{"name": tool, "arguments": arguments}})
	var answer struct {
		Result struct {
			Content usp.BookingResponse `json:"structuredContent"`
		} `json:"result"`
		Error struct {
			Data usp.Error `json:"data"`
		} `json:"error"`
	}
	if err := json.UnmarshalRead(b.post(t, binding.MCPPath, string(body)).Body, &answer); err != nil {
		t.Fatal(err)
	}
	return cmp.Or(answer.Result.Content.Booking, &usp.Booking{}).Notes, answer.Error.Data.Code
}

func TestThePublishedVectors(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "protocols/usp/vectors"), "*.json"))
	if len(paths) != 10 {
		t.Fatalf("found %d vectors", len(paths))
	}
	b, byDigest := newBusiness(t), map[string]jsontext.Value{}
	var last vector
	for _, path := range paths {
		var v vector
		data, err := os.ReadFile(path)
		if err = cmp.Or(err, json.Unmarshal(data, &v)); err != nil {
			t.Fatal(err)
		}
		if v.Canonical.Digest != "" {
			byDigest[v.Canonical.Digest] = v.Canonical.Params
			checkCanonical(t, b, v)
			continue
		}
		// The vector without a proof has no claims either, and is the call before it.
		if v.Proof == "" {
			v.Claims = last.Claims
		}
		last, b.now, b.site.Nonces = v, time.Unix(v.Claims.IssuedAt, 0), nil
		if v.Claims.Nonce != "" {
			b.site.Nonces = func(time.Time) []string { return []string{v.Claims.Nonce} }
		}
		b.site.Credentials = func(value string) (usp.Grant, bool) {
			// The vectors' credential had expired before their proofs were made, so its date is not used.
			return usp.Grant{Resource: "bkg_001", Thumbprint: v.Credential.Confirmation.Thumbprint, Expires: b.now.Add(time.Hour)}, value == v.Credential.Value
		}
		caller, code := b.call(t, v.Claims.Method, byDigest[v.Claims.Digest], usp.Authorization{
			Mechanism: cmp.Or(usp.Mechanism(v.Mechanism), usp.PlatformKeyPop), Credential: v.Credential.Value, Proof: v.Proof,
		})
		if code != v.Code || code == "" && caller != v.Key.Thumbprint {
			t.Errorf("%s: caller %q and error %q, want the error %q", v.ID, caller, code, v.Code)
		}
	}
}

// checkCanonical shows that the server derives a vector's digest, by signing that very digest.
func checkCanonical(t *testing.T, b *business, v vector) {
	t.Helper()
	if canonical, err := usp.CanonicalArguments(v.Canonical.Params); err != nil || string(canonical) != v.Canonical.JCS {
		t.Errorf("%s: %s, %v", v.ID, canonical, err)
	}
	key := sig.NewEd25519()
	jwk, _ := json.Marshal(key.Public().JWK())
	claims, _ := json.Marshal(map[string]any{"usp_m": usp.CancelBooking.Name, "aud": b.site.Origin + usp.ProfilePath, "usp_p": v.Canonical.Digest, "iat": b.now.Unix(), "jti": v.ID})
	proof, _ := sig.SignJWS(key, sig.Header{Typ: "usp-pop+jwt", JWK: jwk}, claims)
	// A proof is spent only once it has passed every other check.
	authorization := usp.Authorization{Mechanism: usp.PlatformKeyPop, Proof: proof}
	b.call(t, usp.CancelBooking.Name, v.Canonical.Params, authorization)
	if _, code := b.call(t, usp.CancelBooking.Name, v.Canonical.Params, authorization); code != usp.PopProofReplayed {
		t.Errorf("%s: a proof over its digest gets %q", v.ID, code)
	}
}

func TestTheServersOwnFaultsAndLimitsAreUSPErrors(t *testing.T) {
	b := newBusiness(t)
	const list = `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"usp_services_list","arguments":{"_meta":{"usp":{"if_match":"break"}}}}}`
	if got := b.post(t, binding.MCPPath, list).Body.String(); !strings.Contains(got, `"code":"server_error"`) || strings.Contains(got, "secret") {
		t.Errorf("a fault is answered with %s", got)
	}
	for body, want := range map[string]string{`{"query":"a","query":"b"}`: "duplicate", `[]`: "JSON object", `{"query":1}`: "/query has the wrong type", `{`: "not valid JSON"} {
		if got := b.post(t, "/usp/services/list", body); got.Code != http.StatusBadRequest || !bytes.Contains(got.Body.Bytes(), []byte(want)) {
			t.Errorf("%s is answered with %d %s", body, got.Code, got.Body)
		}
	}
	for range server.RequestBurst {
		b.post(t, "/usp/nowhere", "")
	}
	if got := b.post(t, "/usp/services/list", ""); got.Code != http.StatusTooManyRequests || got.Header().Get("Retry-After") == "" || !strings.Contains(got.Body.String(), "errors/rate-limited") {
		t.Errorf("REST is limited with %d %s", got.Code, got.Body)
	}
	if got := b.post(t, binding.MCPPath, list).Body.String(); !strings.Contains(got, `"id":7,"error":{"code":-32007`) {
		t.Errorf("MCP is limited with %s", got)
	}
}
