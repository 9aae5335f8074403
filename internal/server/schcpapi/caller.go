package schcpapi

import (
	"crypto/sha256"
	"net/http"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/cache"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/schcp"
)

// call is one request, with its caller worked out.
type call struct {
	*http.Request
	engine *engine.Engine
	host   *engine.Host
	body   []byte
	caller engine.Caller
	// signer is the key that signed the request, if one did.
	signer schcp.PublicKey
}

// newMandateCache keeps verified chains. Their time, and whether they or their
// grants were withdrawn, are the engine's to check, on every use.
func newMandateCache() cache.Lazy[string, *schcp.VerifiedMandate] {
	const mostBytes = 4 << 20
	return cache.NewLazy(mostBytes, func(chain string, _ *schcp.VerifiedMandate) int { return 3 * len(chain) })
}

// anonymous starts a call whose caller has shown nothing yet.
func (d *Door) anonymous(r *http.Request) call {
	request := server.From(r.Context())
	return call{Request: r, engine: d.engine, host: request.Host, body: request.Body, caller: engine.Caller{Door: model.DoorSchCP}}
}

// authenticate checks the request's signature, and that any mandate is for the key that made it.
func (d *Door) authenticate(c *call, now time.Time) error {
	if version := c.Header["Schcp-Version"]; version != nil && version[0] != schcp.Version {
		return schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonMalformed, "this host speaks only SchCP %s", schcp.Version)
	}
	signed, err := schcp.VerifyRequest(c.Request, c.body, c.host.ID(), now)
	if err != nil {
		return err
	}
	c.signer = signed.Key()
	c.caller.Agent = c.signer.Thumbprint()
	c.caller.Nonce, c.caller.NonceExpires = c.caller.Agent+" "+signed.Nonce(), signed.NonceExpires()
	c.caller.Address = server.From(c.Context()).Address()
	c.caller.KnowsDevices = c.understands(schcp.CapabilityDevices)
	c.caller.IdempotencyKey = signed.IdempotencyKey()
	if c.caller.IdempotencyKey != "" {
		digest := sha256.Sum256([]byte(c.Method + " " + c.URL.RequestURI() + " " + c.Header.Get("Content-Digest")))
		c.caller.Digest = digest[:]
	}
	if signed.Mandate() == "" {
		return nil
	}
	mandate, err := d.mandate(signed.Mandate())
	if err != nil {
		return err
	}
	c.caller.Mandate, c.caller.Guest = mandate, mandate.Principal()
	return mandate.HeldBy(c.signer)
}

// understands reports whether the agent says that it has an extension.
func (c *call) understands(capability string) bool {
	for _, list := range c.Header["Schcp-Capabilities"] {
		for word := range strings.SplitSeq(list, ",") {
			if strings.TrimSpace(word) == capability {
				return true
			}
		}
	}
	return false
}

func (d *Door) mandate(chain string) (*schcp.VerifiedMandate, error) {
	if mandate, ok := d.mandates().GetIfPresent(chain); ok {
		return mandate, nil
	}
	mandate, err := schcp.VerifyMandate(chain)
	// A closed mandate is used about once, and would only push the others out.
	if err == nil && !mandate.Closed() {
		d.mandates().Set(chain, mandate)
	}
	return mandate, err
}
