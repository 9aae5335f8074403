package operator

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	longestLabel = 40
	homesLabel   = "me"
)

var (
	label = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	// reserved are the names that people and programs take to be the operator's own.
	reserved = []string{homesLabel, "www", "mail", "smtp", "imap", "admin", "api", "login", "support", "autoconfig", "autodiscover", "mta-sts", "wpad"}
)

// HomesURL is the origin at which an operator keeps homes.
func HomesURL(operator *url.URL) *url.URL {
	return &url.URL{Scheme: operator.Scheme, Host: homesLabel + "." + operator.Host}
}

// IsHomesURL reports whether an origin has the form that HomesURL gives.
func IsHomesURL(origin *url.URL) bool { return strings.HasPrefix(origin.Host, homesLabel+".") }

// Names gives out the names under an operator's.
type Names struct {
	Operator *url.URL
	// Registry, if set, is an origin that no host may take.
	Registry *url.URL
}

// Origin returns the origin of a host with this first label.
func (n Names) Origin(subdomain string) (string, error) {
	subdomain = strings.ToLower(strings.TrimSpace(subdomain))
	if len(subdomain) > longestLabel || !label.MatchString(subdomain) {
		return "", booking.Invalid("subdomain", "an address takes up to %d letters a to z and digits, with single hyphens between them", longestLabel)
	}
	id := subdomain + "." + n.Operator.Host
	if slices.Contains(reserved, subdomain) || n.Registry != nil && n.Registry.Host == id {
		return "", taken(id)
	}
	return n.Operator.Scheme + "://" + id, nil
}

// SubdomainOf makes a first label of a name, with room for a few more letters.
func SubdomainOf(name string) string {
	slug := strings.ReplaceAll(host.Slug(fold.Name(name)), "_", "-")
	return strings.Trim(slug[:min(len(slug), longestLabel-7)], "-")
}

func taken(id string) error {
	return schcp.Refuse(schcp.CodeConflict, schcp.ReasonTaken, "the address %s is taken; choose another", id)
}

// Calendar defines a person's new calendar, at the request's subdomain.
func (n Names) Calendar(in deskapi.JoinRequest, answersWithPasskey bool) (*host.Definition, error) {
	origin, err := n.Origin(in.Subdomain)
	if err != nil {
		return nil, err
	}
	file := host.File{
		URL: origin, Operator: n.Operator.String(), Kind: string(host.Person),
		Name: in.Name, Owner: in.Owner, Timezone: in.Timezone, Email: in.Email,
		Hours:    host.RangesFile{{Key: "mon-sun", Value: []string{"08:00-22:00"}}},
		Policies: host.PoliciesFile{Retention: "P90D"},
		Services: []host.ServiceFile{
			{ID: host.MeetService, Name: "Meeting", Place: string(host.PlaceElsewhere)},
			{ID: "call", Name: "Call", Channel: host.ChannelFile{Type: "phone"}},
		},
	}
	file.RequireDevices(answersWithPasskey)
	return file.Check()
}
