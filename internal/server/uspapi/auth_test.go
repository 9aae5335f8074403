package uspapi_test

import (
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
	"github.com/pencil-scheduling/pencil/usp"
)

// changed returns a copy of the caller with something changed.
func (c caller) changed(change func(*caller)) caller {
	change(&c)
	return c
}

func TestTwoKeysUnderOneProfileAreStrangers(t *testing.T) {
	bothBindings(t, func(_ *testing.T, w *world) {
		one, two := w.agent().retrying(), w.agent()
		two.once = one.once
		mine, theirs := one.book(w.slot("cut", 3, 0), nil).ok(), two.book(w.slot("cut", 4, 0), nil).ok()
		one.once, two.once = "", ""
		for _, method := range []usp.Method{usp.GetBooking, usp.UpdateBooking, usp.CancelBooking, usp.RescheduleBooking, usp.ConfirmPayment} {
			arguments := claim("t", 1)
			arguments["slot_id"] = w.slot("cut", 5, 0)
			two.on(mine, method, arguments).fails(usp.BookingNotFound)
			two.holding(mine).on(mine, method, arguments).fails(usp.PopKeyMismatch)
			two.holding(theirs).on(mine, method, arguments).fails(usp.AuthenticationRequired)
		}
		one.holding(mine).on(mine, usp.CancelBooking, nil).ok()
		two.holding(theirs).on(theirs, usp.CancelBooking, nil).ok()

		w.Restart()
		one.profile = w.publish("/other", object{"usp": object{"version": usp.Version, "capabilities": usp.Declare(usp.CapBookings)}})
		one.on(mine, usp.GetBooking, nil).fails(usp.ProfileNotTrusted)
	})
}

func TestProofs(t *testing.T) {
	bothBindings(t, func(t *testing.T, w *world) {
		agent, slot := w.agent(), w.slot("yoga", 3, 0)
		agent.key = sig.NewP256()
		made := agent.book(slot, nil).ok()
		holder := agent.holding(made)
		holder.changed(func(c *caller) { c.key = nil }).on(made, usp.GetBooking, nil).fails(usp.PopProofMissing)
		agent.changed(func(c *caller) { c.key = nil }).on(made, usp.GetBooking, nil).fails(usp.AuthenticationRequired)
		holder.changed(func(c *caller) { c.credential += "A" }).on(made, usp.GetBooking, nil).fails(usp.AuthenticationRequired)
		holder.book(slot, nil).fails(usp.AuthenticationRequired)
		if !w.overMCP {
			holder.changed(func(c *caller) { c.bearer = c.credential }).on(made, usp.GetBooking, nil).fails(usp.PopProofRequired)
		}

		resigned := func(change func(header *sig.Header, claims object)) caller {
			return holder.changed(func(c *caller) {
				c.proof = func(made string) string {
					jws, _ := sig.ParseJWS(made)
					var claims object
					_ = json.Unmarshal(jws.Payload, &claims)
					change(&jws.Header, claims)
					proof, _ := sig.SignJWS(c.key, jws.Header, marshal(claims))
					return proof
				}
			})
		}
		resigned(func(h *sig.Header, _ object) { h.Kid = "ignored" }).on(made, usp.GetBooking, nil).ok()
		wrong := map[string]any{"htm": "PUT", "htu": w.origin + "/usp/bookings", "ath": "", "jti": "", "extra": 1}
		if w.overMCP {
			wrong = object{"usp_m": "usp_bookings_cancel", "aud": "https://elsewhere.example/.well-known/usp", "usp_p": sig.Hash("{}"), "ath": sig.Hash("other")}
		}
		for name, value := range wrong {
			resigned(func(_ *sig.Header, claims object) { claims[name] = value }).on(made, usp.GetBooking, nil).fails(usp.PopProofInvalid)
		}
		resigned(func(h *sig.Header, _ object) { h.Typ = "JWT" }).on(made, usp.GetBooking, nil).fails(usp.PopProofInvalid)
		resigned(func(h *sig.Header, _ object) { h.JWK = append([]byte(`{"d":"AA",`), h.JWK[1:]...) }).on(made, usp.GetBooking, nil).fails(usp.PopProofInvalid)
		for _, skew := range []int64{-61, 61} {
			resigned(func(_ *sig.Header, claims object) { claims["iat"] = w.Clock.Now().Unix() + skew }).on(made, usp.GetBooking, nil).fails(usp.SignatureExpired)
		}
		forged := agent.changed(func(c *caller) {
			c.proof = func(made string) string {
				return made[:strings.LastIndex(made, ".")+1] + sig.EncodeBase64(make([]byte, 64))
			}
		})
		forged.on(made, usp.GetBooking, nil).fails(usp.PopProofInvalid)

		// A proof is spent by a read, by a write, and by a call that is refused at any stage.
		for _, use := range []func(caller) answer{
			func(c caller) answer { return c.on(made, usp.GetBooking, nil) },
			func(c caller) answer { return c.book(slot, nil) },
			func(c caller) answer { return c.book(slot, object{"party_size": 9}) },
			func(c caller) answer { return c.book(slot, object{"notes": "\x00"}) },
			func(c caller) answer { return c.book("cut~bad", nil) },
		} {
			var first string
			replayer := agent.changed(func(c *caller) {
				c.proof = func(made string) string {
					if first == "" {
						first = made
					}
					return first
				}
			})
			use(replayer)
			use(replayer).fails(usp.PopProofReplayed)
			if !w.overMCP && strings.Contains(string(must(sig.ParseJWS(first)).Payload), "POST") {
				replayer.book(slot, nil).fails(usp.PopProofReplayed)
			}
		}
		agent.slots("yoga", 3, nil).ok("slots.0.capacity.remaining", "3")

		w.with("usp: {require_nonce: true}")
		challenge := holder.on(made, usp.GetBooking, nil).fails(usp.ProofNonceRequired)
		if holder.nonce = challenge.at("nonce"); !w.overMCP && challenge.header.Get("DPoP-Nonce") != holder.nonce {
			t.Errorf("the nonce's header is %q", challenge.header.Get("DPoP-Nonce"))
		}
		w.Clock.Advance(time.Minute)
		holder.on(made, usp.GetBooking, nil).ok()
		w.Clock.Advance(time.Minute)
		holder.on(made, usp.GetBooking, nil).fails(usp.ProofNonceRequired)
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestMessageSignatures(t *testing.T) {
	bothBindings(t, func(_ *testing.T, w *world) {
		signer, slot := caller{world: w, profile: w.platform.URL + "/profile", signs: w.signing}, w.slot("yoga", 3, 0)
		spoilt := func(spoil func(*http.Request)) answer {
			return signer.changed(func(c *caller) { c.spoil = spoil }).book(slot, nil)
		}
		var sent http.Header
		made := spoilt(func(r *http.Request) { sent = r.Header }).ok("booking_scoped_credential.cnf", "")
		spoilt(func(r *http.Request) { r.Header = sent }).ok("booking.id", made.at("booking.id"))

		replace := func(header, old, with string) answer {
			return spoilt(func(r *http.Request) { r.Header.Set(header, strings.Replace(r.Header.Get(header), old, with, 1)) })
		}
		spoilt(func(r *http.Request) { r.Header.Del("Signature") }).fails(usp.SignatureMissing)
		spoilt(func(r *http.Request) {
			r.Body = io.NopCloser(strings.NewReader(strings.Replace(string(must(io.ReadAll(r.Body))), "Ada", "Eve", 1)))
		}).fails(usp.DigestMismatch)
		spoilt(func(r *http.Request) { r.Header.Set("Idempotency-Key", "added on the way") }).fails(usp.SignatureInvalid)
		replace("Signature-Input", ` "content-digest"`, "").fails(usp.SignatureInvalid)
		replace("Signature-Input", "created=1", "created=2").fails(usp.SignatureInvalid)
		replace("Signature-Input", w.signing.Public().Thumbprint(), "old").fails(usp.AlgorithmUnsupported)
		signer.changed(func(c *caller) { c.signs = sig.NewP256() }).book(slot, nil).fails(usp.KeyNotFound)
		spoilt(func(*http.Request) { w.Clock.Advance(6 * time.Minute) }).fails(usp.SignatureExpired)

		// Without a key to bind it to, the credential is a bearer's, and ends with the booking.
		bearer := caller{world: w, profile: signer.profile}.holding(made)
		bearer.on(made, usp.GetBooking, nil).ok()
		bearer.book(slot, nil).fails(usp.AuthenticationRequired)
		bearer.on(made, usp.CancelBooking, nil).ok()
		bearer.on(made, usp.GetBooking, nil).fails(usp.AuthenticationRequired)
		bearer.on(made, usp.CancelBooking, nil).fails(usp.AuthenticationRequired)
		signer.on(made, usp.GetBooking, nil).ok("booking.status", "canceled")
	})
}

func TestRegisteredClients(t *testing.T) {
	bothBindings(t, func(_ *testing.T, w *world) {
		const defaults = "platform_key_pop booking_scoped_credential http_message_signature"
		w.get(w.origin+usp.ProfilePath).want("authorization.accepted_mechanisms.*", defaults)
		issuer, issuing := w.platform.URL+"/realm", sig.NewP256()
		w.publish("/.well-known/oauth-authorization-server/realm", object{"issuer": issuer, "jwks_uri": w.publish("/keys", object{"keys": []any{issuing.Public().JWK()}})})
		client := caller{world: w, profile: w.platform.URL + "/profile"}
		w.with(fmt.Sprintf("usp: {oauth_issuer: %q, clients: [{id: acme, api_key_sha256: %X, profile: %q}]}", issuer, sha256.Sum256([]byte("sesame")), client.profile))
		w.get(w.origin+usp.ProfilePath).want("authorization.accepted_mechanisms.*", defaults+" api_key oauth2_bearer")

		bearing := func(token string) caller { return client.changed(func(c *caller) { c.bearer = token }) }
		made := bearing("sesame").book(w.slot("cut", 3, 0), nil).ok()
		bearing("sesame").on(made, usp.GetBooking, nil).ok()
		if w.overMCP {
			proving := w.agent().changed(func(c *caller) { c.bearer = "sesame" })
			proving.book(w.slot("cut", 5, 0), nil).ok("booking_scoped_credential.cnf.jkt", proving.key.Public().Thumbprint())
		}
		bearing("barley").on(made, usp.GetBooking, nil).fails(usp.AuthenticationRequired)
		bearing("sesame").changed(func(c *caller) { c.profile += "?other" }).on(made, usp.GetBooking, nil).fails(usp.ProfileNotTrusted)

		token := func(key *sig.PrivateKey, name string, value any) caller {
			claims := object{"iss": issuer, "aud": w.origin, "sub": "acme", "exp": w.Clock.Now().Unix() + 60}
			claims[name] = value
			return bearing(must(sig.SignJWS(key, sig.Header{Typ: "at+jwt"}, marshal(claims))))
		}
		own := token(issuing, "jti", "1").book(w.slot("cut", 3, 0), nil).ok()
		token(issuing, "jti", "2").on(own, usp.GetBooking, nil).ok()
		token(issuing, "jti", "3").on(made, usp.GetBooking, nil).fails(usp.BookingNotFound)
		token(issuing, "sub", "rival").on(own, usp.GetBooking, nil).fails(usp.BookingNotFound)
		token(sig.NewP256(), "jti", "4").on(own, usp.GetBooking, nil).fails(usp.AuthenticationRequired)
		for name, value := range (object{"iss": w.origin, "aud": issuer, "exp": 1, "sub": "", "cnf": object{"jkt": "x"}}) {
			token(issuing, name, value).on(own, usp.GetBooking, nil).fails(usp.AuthenticationRequired)
		}
	})
}

func TestMutualTLS(t *testing.T) {
	w := newWorld(t, sitetest.Config{TLS: true})
	known, unknown := testenv.NewCertificate(t), testenv.NewCertificate(t)
	w.with(fmt.Sprintf("usp: {clients: [{id: acme, certificate_sha256: %x}]}", sha256.Sum256(known.Certificate.Certificate[0])))
	client, slot := caller{world: w, profile: w.platform.URL + "/profile"}, w.slot("yoga", 3, 0)
	present := func(certificates ...tls.Certificate) {
		transport := w.Client.Transport.(*http.Transport).Clone()
		transport.TLSClientConfig.Certificates = certificates
		w.Client.CloseIdleConnections()
		w.Client.Transport = transport
	}
	for _, w.overMCP = range []bool{false, true} {
		present(known.Certificate)
		client.book(slot, nil).ok()
		present(unknown.Certificate)
		client.book(slot, nil).fails(usp.AuthenticationRequired)
		present()
		client.book(slot, nil).fails(usp.AuthenticationRequired)
	}
}

func TestAPublicHostFetchesNoProfileFromItsOwnMachine(t *testing.T) {
	w := &world{Site: sitetest.NewWith(t, sitetest.Config{TLS: true}), t: t, origin: "https://studio.example"}
	if _, err := w.Engine.Apply(t.Context(), must(host.Parse([]byte(studio(t)+"url: "+w.origin)))); err != nil {
		t.Fatal(err)
	}
	w.platform = httptest.NewUnstartedServer(nil)
	w.platform.Config.ConnState = func(net.Conn, http.ConnState) { t.Error("the host called a loopback address") }
	w.platform.StartTLS()
	defer w.platform.Close()
	w.agent().book(w.slot("cut", 3, 0), nil).fails(usp.InvalidProfileURL)
}

func TestProfilesAndNegotiation(t *testing.T) {
	bothBindings(t, func(t *testing.T, w *world) {
		as := func(profile string) answer {
			return w.agent().changed(func(c *caller) { c.profile = profile }).call(usp.ListWaitlist, nil)
		}
		with := func(path, version string, capabilities any) string {
			return w.publish(path, object{"usp": object{"version": version, "capabilities": capabilities}})
		}
		as(with("/new", "2030-01-01", usp.Declare(usp.CapBookings))).fails(usp.VersionUnsupported)
		as(with("/foreign", usp.Version, object{"com.example.other": []object{{"version": usp.Version}}})).refused(usp.CapabilitiesIncompatible)
		as(with("/orphan", usp.Version, usp.Declare(usp.CapCatalog, usp.CapWaitlist))).ok("usp.capabilities", "map["+usp.CapCatalog+":[map[version:2026-08-20]]]")
		as(with("/undated", "soon", object{})).fails(usp.ProfileMalformed)
		as(w.publish("/huge", strings.Repeat("x", 300<<10))).fails(usp.ProfileMalformed)
		as(w.platform.URL + "/absent").fails(usp.ProfileUnreachable)
		w.routes.Handle("GET /moved", http.RedirectHandler("/profile", http.StatusFound))
		as(w.platform.URL + "/moved").fails(usp.ProfileUnreachable)
		for _, address := range []string{"profile.json", "ftp://localhost/p", strings.Replace(w.platform.URL, "//", "//user:secret@", 1) + "/profile"} {
			as(address).fails(usp.InvalidProfileURL)
		}
		if !w.overMCP {
			as("").fails(usp.InvalidProfileURL)
		}

		var fetches atomic.Int32
		w.routes.HandleFunc("GET /counted", func(rw http.ResponseWriter, _ *http.Request) {
			fetches.Add(1)
			rw.Header().Set("Cache-Control", "public, max-age=300")
			_, _ = rw.Write(marshal(object{"usp": object{"version": "2026-02-21", "capabilities": usp.Declare(usp.CapBookings)}}))
		})
		for _, wait := range []time.Duration{0, 0, 299 * time.Second, time.Second} {
			w.Clock.Advance(wait)
			as(w.platform.URL + "/counted").ok()
		}
		if fetches.Load() != 2 {
			t.Errorf("the profile was fetched %d times in five minutes", fetches.Load())
		}
	})
}
