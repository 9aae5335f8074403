package oauth

import (
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/schcp"
)

// A registered client's id is a short hash of each of its redirect addresses, so
// registering stores nothing. The id needs no MAC: whoever could forge one could
// as well have registered it.
const (
	registeredPrefix = "pencil_client."
	mostRedirects    = 10
	largestMetadata  = 16 << 10
)

func redirectMark(address string) string { return schcp.Hash(redirectKey(address))[:22] }

// registeredWith reports whether a client's id was made for a redirect address.
func registeredWith(clientID, redirect string) bool {
	marks := strings.Split(strings.TrimPrefix(clientID, registeredPrefix), ".")
	return len(marks) <= mostRedirects && slices.Contains(marks, redirectMark(redirect))
}

// registration is what RFC 7591 calls a client information response.
type registration struct {
	ID            string   `json:"client_id"`
	Redirects     []string `json:"redirect_uris"`
	AuthMethod    string   `json:"token_endpoint_auth_method"`
	GrantTypes    []string `json:"grant_types"`
	ResponseTypes []string `json:"response_types"`
}

// register makes every client a public one. It leaves out the redirect addresses
// that MCP forbids, since some clients list one of those beside one that works.
func register(r *http.Request) (any, error) {
	var asked clientMetadata
	if json.UnmarshalRead(io.LimitReader(r.Body, largestMetadata), &asked) != nil {
		return nil, refuse("invalid_client_metadata", "send a JSON object of at most 16 kB, in which redirect_uris is a list of strings")
	}
	made := registration{AuthMethod: noSecret, GrantTypes: grantTypes, ResponseTypes: responseTypes}
	var marks []string
	for _, address := range asked.Redirects {
		if _, ok := parseAddress(address); ok {
			made.Redirects = append(made.Redirects, address)
			marks = append(marks, redirectMark(address))
		}
	}
	if len(marks) == 0 || len(marks) > mostRedirects {
		return nil, refuse("invalid_redirect_uri", "redirect_uris needs 1 to 10 addresses that use https or are on localhost, in ASCII and with no user or fragment")
	}
	made.ID = registeredPrefix + strings.Join(marks, ".")
	return made, nil
}
