package uspapi

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// setBuyer keeps the consent on record unless the buyer states it anew.
func setBuyer(details *model.Details, x *model.BuyerDetails, buyer *usp.Buyer) {
	first, last := strings.TrimSpace(buyer.FirstName), strings.TrimSpace(buyer.LastName)
	details.Contact = schcp.Guest{Name: strings.TrimSpace(first + " " + last), Email: strings.TrimSpace(buyer.Email), Phone: strings.TrimSpace(buyer.Phone)}
	x.LastName = last
	if buyer.Consent != nil {
		x.Consent = buyer.Consent
	}
}

// renderBuyer follows the contact, which the desk may have corrected.
func renderBuyer(x model.BuyerDetails, contact schcp.Guest) usp.Buyer {
	first, found := strings.CutSuffix(contact.Name, " "+x.LastName)
	last := x.LastName
	if !found {
		first, last, _ = strings.Cut(contact.Name, " ")
	}
	return usp.Buyer{FirstName: first, LastName: last, Email: contact.Email, Phone: contact.Phone, Consent: x.Consent}
}

// storeExtra checks the extra details as the engine checks the others, and puts them into details.
func storeExtra(details *model.Details, x model.BuyerDetails) (err error) {
	lines := map[string][]string{"buyer.consent": slices.Collect(maps.Keys(x.Consent))}
	if r := x.Recipient; r != nil {
		lines["recipient"] = slices.AppendSeq([]string{r.FirstName, r.LastName}, maps.Keys(r.Consent))
		if _, err := schcp.Encode(&schcp.Guest{Name: r.FirstName, Email: r.Email, Phone: r.Phone}); err != nil {
			return usp.Errorf(usp.ValidationError, "recipient has a name, e-mail address or phone number that cannot be used.")
		}
	}
	if a := x.Address; a != nil {
		lines["delivery_address"] = []string{a.Line1, a.Line2, a.City, a.Region, a.PostalCode, a.Country}
	}
	for field, texts := range lines {
		if slices.ContainsFunc(texts, func(text string) bool { return text != "" && !schcp.IsLine(text) || schcp.HasPaymentData(text) }) {
			return usp.Errorf(usp.ValidationError, "%s must be short lines of text, without control characters or card or bank data.", field)
		}
	}
	details.Extra, err = json.Marshal(x)
	return err
}

// newDetails starts the details of a record that the caller makes.
func newDetails(c *call, buyer *usp.Buyer, notes string, extra model.BuyerDetails) (model.Details, error) {
	details := model.Details{Notes: notes}
	// A profile is shared, so a webhook that may not be called must not stop its users from booking.
	if hook := c.Platform.WebhookURL; hook != "" {
		if _, err := c.Site.Reach().Parse(hook); err == nil {
			details.WebhookURL = hook
		}
	}
	setBuyer(&details, &extra, buyer)
	err := storeExtra(&details, extra)
	return details, err
}

// placeOf is the place that the engine needs for a service, or nil.
func placeOf(s *host.Service, a *usp.DeliveryAddress) (*schcp.Place, error) {
	switch {
	case s == nil:
		return nil, nil
	case a == nil && s.Channel.Type == "at_buyer_location":
		return nil, usp.Errorf(usp.ValidationError, "delivery_address is required, since this service comes to the buyer.")
	case a == nil || s.Place == host.PlaceHost:
		return nil, nil
	}
	parts := slices.DeleteFunc([]string{a.Line1, a.Line2, a.City, a.Region}, func(part string) bool { return part == "" })
	place := &schcp.Place{Address: strings.Join(parts, ", "), PostalCode: a.PostalCode, Country: strings.ToUpper(a.Country)}
	if _, err := schcp.Encode(place); err != nil {
		return nil, usp.Errorf(usp.ValidationError, "delivery_address needs a two-letter ISO 3166 country, and must fit 500 characters.")
	}
	return place, nil
}

// returnURL joins a return request's URL and parameters; it is empty without one.
func returnURL(c *call, r *usp.ReturnRequest) (string, error) {
	if r == nil {
		return "", nil
	}
	u, err := c.Site.Reach().Parse(r.URL)
	if err != nil {
		return "", usp.Errorf(usp.ValidationError, "post_payment_return_request.url: %v.", err)
	}
	params := url.Values{}
	for name, value := range r.Params {
		params.Set(name, value)
	}
	u.RawQuery = strings.Trim(u.RawQuery+"&"+params.Encode(), "&")
	return u.String(), nil
}

// renderRecipient gives one who has no e-mail address the buyer's, since the contract wants one.
func renderRecipient(details model.Details) *usp.Buyer {
	recipient := details.Buyer().Recipient
	// The desk gives only a name.
	if recipient == nil && details.For != "" {
		recipient = new(renderBuyer(model.BuyerDetails{}, details.BookedFor()))
	}
	if recipient != nil {
		recipient.Email = cmp.Or(recipient.Email, details.Contact.Email)
	}
	return recipient
}
