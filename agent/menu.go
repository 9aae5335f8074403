package agent

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// WithService returns the host with a description of a service that it does not list, for
// someone who was given that service's id. It is the same host if it lists the service,
// or has none with that id: ask its Service method.
func (h *Host) WithService(ctx context.Context, id string) (*Host, error) {
	if _, listed := h.Service(id); listed {
		return h, nil
	}
	var d schcp.Discovery
	address := h.URL + schcp.DiscoveryPath + "?" + url.Values{schcp.ServiceParameter: {id}}.Encode()
	if err := h.call(ctx, request{method: http.MethodGet, url: address}, nil, &d); err != nil {
		return nil, err
	}
	service, found := d.Service(id)
	if !found {
		return h, nil
	}
	with := *h
	with.Services = append(slices.Clone(h.Services), service)
	return &with, nil
}

// JoinURL is the address of a confirmed booking's video call, if it has one. It is the host's
// word and is not signed, so anything but a web address is left out.
func (b *Booking) JoinURL() string {
	if b.Event == nil || b.Status != schcp.StatusConfirmed {
		return ""
	}
	if address := b.Event.Locations[schcp.JoinLocation].Name; schcp.IsURL(address) {
		return address
	}
	return ""
}

// understood lists the extensions that a signed request to this host says that it understands.
func (h *Host) understood() (capabilities []string) {
	if h.Has(schcp.CapabilityDevicesRequired) {
		capabilities = append(capabilities, schcp.CapabilityDevices)
	}
	for _, capability := range []string{schcp.CapabilityAddons, schcp.CapabilityQuestions} {
		if h.Has(capability) {
			capabilities = append(capabilities, capability)
		}
	}
	return capabilities
}

// checkTakesAddons refuses add-ons at a host that would call them a malformed request.
func (h *Host) checkTakesAddons(ids []string) error {
	if len(ids) > 0 && !h.Has(schcp.CapabilityAddons) {
		return errors.New(h.URL + " has no add-ons")
	}
	return nil
}

// checkTakesReplies does the same for replies, and for whom a booking is for.
func (h *Host) checkTakesReplies(details schcp.ConfirmRequest) error {
	if (len(details.Replies) > 0 || details.For != nil) && !h.Has(schcp.CapabilityQuestions) {
		return errors.New(h.URL + " takes no replies, and no name of whom a booking is for; put them in the notes")
	}
	return nil
}

// namesAddons reports whether an offer shows each add-on that was asked for, of those that discovery describes.
func (h *Host) namesAddons(offered schcp.Named, ids []string) bool {
	service, _ := h.Service(offered.ID)
	return !slices.ContainsFunc(service.Addons, func(a schcp.Addon) bool {
		return slices.Contains(ids, a.ID) && !strings.Contains(offered.Name, a.Name)
	})
}

// lengthAsked is how long each slot of a query must last; 0 if that is the host's to say.
func (h *Host) lengthAsked(query schcp.AvailabilityRequest) time.Duration {
	asked := time.Duration(query.Duration)
	service, described := h.Service(query.Service)
	usual := service.Duration == schcp.Length{Min: asked, Max: asked}
	switch {
	case asked == 0 || !described && len(query.Addons) > 0:
		return 0
	case usual && (len(service.By) > 0 || len(service.DurationByParty) > 0):
		return 0
	}
	return asked + service.AddedTime(query.Addons)
}
