package oauth

import (
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// noSecret is the only way in which a client authenticates: PKCE stands in for a secret.
const noSecret = "none"

var (
	grantTypes    = []string{"authorization_code", "refresh_token"}
	responseTypes = []string{"code"}
)

// resourceMetadata is RFC 9728's document.
func (s Server) resourceMetadata(*http.Request) (any, error) {
	return oauthex.ProtectedResourceMetadata{
		Resource:               s.Resource(),
		AuthorizationServers:   []string{s.Origin},
		ScopesSupported:        []string{toolsScope},
		BearerMethodsSupported: []string{"header"},
	}, nil
}

// serverMetadata is RFC 8414's document. The MCP SDK's type for it would add an
// empty jwks_uri, which is no URL.
func (s Server) serverMetadata(*http.Request) (any, error) {
	return struct {
		Issuer          string   `json:"issuer"`
		Authorization   string   `json:"authorization_endpoint"`
		Token           string   `json:"token_endpoint"`
		Registration    string   `json:"registration_endpoint"`
		Revocation      string   `json:"revocation_endpoint"`
		Scopes          []string `json:"scopes_supported"`
		ResponseTypes   []string `json:"response_types_supported"`
		ResponseModes   []string `json:"response_modes_supported"`
		GrantTypes      []string `json:"grant_types_supported"`
		TokenAuth       []string `json:"token_endpoint_auth_methods_supported"`
		RevocationAuth  []string `json:"revocation_endpoint_auth_methods_supported"`
		PKCE            []string `json:"code_challenge_methods_supported"`
		ClientDocuments bool     `json:"client_id_metadata_document_supported"`
		NamesIssuer     bool     `json:"authorization_response_iss_parameter_supported"`
	}{
		Issuer: s.Origin, Authorization: s.Origin + s.ConsentPath, Token: s.Origin + tokenPath,
		Registration: s.Origin + registerPath, Revocation: s.Origin + revokePath,
		Scopes: []string{toolsScope, offlineScope}, ResponseTypes: responseTypes, ResponseModes: []string{"query"}, GrantTypes: grantTypes,
		TokenAuth: []string{noSecret}, RevocationAuth: []string{noSecret}, PKCE: []string{"S256"},
		ClientDocuments: true, NamesIssuer: true,
	}, nil
}

// Challenge sets the header by which a 401 from the tools leads a client to the metadata.
func (s Server) Challenge(w http.ResponseWriter, r *http.Request) {
	challenge := fmt.Sprintf("Bearer resource_metadata=%q, scope=%q", s.Origin+resourceMetadataPath+s.ToolsPath, toolsScope)
	if r.Header.Get("Authorization") != "" {
		challenge += `, error="invalid_token"`
	}
	w.Header().Set("WWW-Authenticate", challenge)
}
