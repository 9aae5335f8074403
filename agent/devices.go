package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// ErrNoDevices means that someone signs with a passkey, and that a host which would
// have to take that signature lacks [schcp.CapabilityDevices]. Nothing was sent to it.
var ErrNoDevices = errors.New("does not accept approvals that are signed with a passkey")

func (c Client) usesPasskey() bool { return c.Passkey || schcp.DeviceSigned(c.Mandate) }

func (h *Host) noDevices() error { return fmt.Errorf("%s %w", h.Host.ID, ErrNoDevices) }

// checkTakesYes keeps time from being held for a person whose yes the host would refuse.
func (h *Host) checkTakesYes() error {
	if !h.Has(schcp.CapabilityDevices) && h.client.usesPasskey() {
		return h.noDevices()
	}
	return nil
}

// checkMeetingDevices refuses a meeting in which anyone signs with a passkey, unless every
// calendar takes that: each checks the contract and all the acceptances. A host is nil if
// it could not be reached.
func (c Client) checkMeetingDevices(hosts []*Host, name func(i int) string) error {
	signer := "the organizer"
	if !c.usesPasskey() {
		i := slices.IndexFunc(hosts, func(h *Host) bool { return h != nil && h.Has(schcp.CapabilityDevicesRequired) })
		if i < 0 {
			return nil
		}
		signer = name(i)
	}
	for i, h := range hosts {
		if h != nil && !h.Has(schcp.CapabilityDevices) {
			return fmt.Errorf("%s (%s) %w, as those of %s are", name(i), h.Host.ID, ErrNoDevices, signer)
		}
	}
	return nil
}

// discoveryPatience is how long checkPasskeyTaken waits for a planner without Patience.
const discoveryPatience = 5 * time.Second

// checkPasskeyTaken refuses a passkey's approval, before it is journalled, unless every
// calendar takes that. One that cannot be reached must not keep the others from being told.
func (p *Planner) checkPasskeyTaken(ctx context.Context, m *Meeting) error {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(p.Patience, discoveryPatience))
	defer cancel()
	client := p.Client
	client.Passkey = true
	hosts := make([]*Host, len(m.Seats))
	atOnce(len(hosts), func(i int) (err error) {
		hosts[i], err = client.Discover(ctx, m.Seats[i].URL)
		return err
	})
	return client.checkMeetingDevices(hosts, func(i int) string { return m.Seats[i].Name })
}

// SendRevocation brings the host a revocation that the person signed, with their own
// key or a passkey. It needs no mandate, and sending one again is harmless.
func (h *Host) SendRevocation(ctx context.Context, revocation string) error {
	if !h.Has(schcp.CapabilityDevices) {
		return h.noDevices()
	}
	return h.Under("").revoke(ctx, schcp.RevocationRequest{Revocation: revocation})
}

func (h *Host) revoke(ctx context.Context, what schcp.RevocationRequest) error {
	var answer schcp.Revocation
	if err := h.write(ctx, http.MethodPost, h.route("revocations"), &what, &answer); err != nil {
		return err
	}
	return h.expect("says that the host still honours it", term{"revoked", answer.Revoked})
}
