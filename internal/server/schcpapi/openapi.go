package schcpapi

import (
	"bytes"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/schcp"
)

func serveOpenAPI(w http.ResponseWriter, _ *http.Request) {
	server.Send(w, http.StatusOK, server.JSONType, openAPIJSON())
}

// openAPIJSON is printed from the routes and the schema. Its paths are relative
// to wherever it is read, so one copy serves every host.
var openAPIJSON = sync.OnceValue(func() []byte {
	var schema struct {
		Defs jsontext.Value `json:"$defs"`
	}
	if err := json.Unmarshal(bytes.ReplaceAll(schcp.Schema(), []byte("#/$defs/"), []byte(schemaPrefix)), &schema); err != nil {
		panic(err)
	}
	data, err := json.Marshal(describeAPI(schema.Defs), json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		panic(err)
	}
	return append(data, '\n')
})

const schemaPrefix = "#/components/schemas/"

// The parts of OpenAPI 3.1 that SchCP needs.
type (
	apiDocument struct {
		OpenAPI    string             `json:"openapi"`
		Info       apiInfo            `json:"info"`
		Paths      map[string]apiPath `json:"paths"`
		Webhooks   map[string]apiPath `json:"webhooks"`
		Components apiComponents      `json:"components"`
	}
	apiInfo struct {
		Title       string `json:"title"`
		Version     string `json:"version"`
		Description string `json:"description"`
	}
	apiComponents struct {
		SecuritySchemes map[string]apiScheme `json:"securitySchemes"`
		Schemas         jsontext.Value       `json:"schemas"`
	}
	apiScheme struct {
		Type        string `json:"type"`
		In          string `json:"in"`
		Name        string `json:"name"`
		Description string `json:"description"`
	}
	// apiPath is keyed by method, in lower case.
	apiPath      map[string]apiOperation
	apiOperation struct {
		ID         string                 `json:"operationId"`
		Security   []apiHeaders           `json:"security,omitempty"`
		Parameters []apiParameter         `json:"parameters,omitempty"`
		Body       *apiBody               `json:"requestBody,omitzero"`
		Responses  map[string]apiResponse `json:"responses"`
	}
	// apiHeaders names security schemes that are needed together.
	apiHeaders   map[string][]string
	apiParameter struct {
		Name     string    `json:"name"`
		In       string    `json:"in"`
		Required bool      `json:"required,omitzero"`
		Schema   apiSchema `json:"schema"`
	}
	apiBody struct {
		Required bool       `json:"required,omitzero"`
		Content  apiContent `json:"content"`
	}
	apiResponse struct {
		Description string     `json:"description"`
		Content     apiContent `json:"content,omitempty"`
	}
	apiContent map[string]apiMedia
	apiMedia   struct {
		Schema apiSchema `json:"schema"`
	}
	apiSchema struct {
		Ref  string `json:"$ref,omitzero"`
		Type string `json:"type,omitzero"`
	}
)

var credentials = map[string]string{
	"Signature":          "An RFC 9421 signature with the label schcp.",
	"Signature-Input":    "What the signature covers, in SchCP's one fixed form. A body also needs a Content-Digest.",
	schcp.HeaderAgentKey: "The signer's public JWK, in unpadded base64url.",
	schcp.HeaderMandate:  "The chain of mandates, root first, joined by commas.",
	schcp.HeaderHost:     "The id of the host whose discovery key signed.",
}

func describeAPI(schemas jsontext.Value) apiDocument {
	document := apiDocument{
		OpenAPI: "3.1.0",
		Info: apiInfo{
			Title: "SchCP", Version: schcp.Version,
			Description: "Arranges time, never money. The rules for signatures, mandates and bookings are in the SchCP specification.",
		},
		Paths: map[string]apiPath{
			schcp.DiscoveryPath: {"get": {
				ID: "discover", Responses: responses(http.StatusOK, reflect.TypeFor[schcp.Discovery]()),
				Parameters: []apiParameter{{Name: schcp.ServiceParameter, In: "query", Schema: apiSchema{Type: "string"}}},
			}},
		},
		Webhooks: map[string]apiPath{"event": {"post": {
			ID: "receiveEvent", Security: []apiHeaders{signedWith(schcp.HeaderHost)},
			Body:      &apiBody{Required: true, Content: content(server.JSONType, reflect.TypeFor[schcp.WebhookEvent]())},
			Responses: map[string]apiResponse{"2XX": {Description: "Received. After any other answer the event is sent again."}},
		}}},
		Components: apiComponents{SecuritySchemes: map[string]apiScheme{}, Schemas: schemas},
	}
	for header, description := range credentials {
		document.Components.SecuritySchemes[header] = apiScheme{Type: "apiKey", In: "header", Name: header, Description: description}
	}
	for _, route := range append(slices.Clip(routes), availabilityRoute) {
		path := Prefix + route.Path
		if document.Paths[path] == nil {
			document.Paths[path] = apiPath{}
		}
		document.Paths[path][strings.ToLower(route.Method)] = route.describe()
	}
	return document
}

func (r route) describe() apiOperation {
	text := apiSchema{Type: "string"}
	operation := apiOperation{
		ID: r.Name, Security: []apiHeaders{signedWith(schcp.HeaderAgentKey, schcp.HeaderMandate)}, Responses: responses(r.Status, r.Out),
	}
	for segment := range strings.SplitSeq(r.Path, "/") {
		if name := strings.Trim(segment, "{}"); name != segment {
			operation.Parameters = append(operation.Parameters, apiParameter{Name: name, In: "path", Required: true, Schema: text})
		}
	}
	if r.Method != http.MethodGet && r.Name != availabilityRoute.Name {
		operation.Parameters = append(operation.Parameters, apiParameter{Name: schcp.HeaderIdempotencyKey, In: "header", Required: true, Schema: text})
	}
	if r.Out == reflect.TypeFor[schcp.BookingList]() || r.Out == reflect.TypeFor[schcp.BookingResponse]() {
		operation.Parameters = append(operation.Parameters, apiParameter{Name: schcp.HeaderCapabilities, In: "header", Schema: text})
	}
	if r.Out == reflect.TypeFor[schcp.BookingList]() {
		operation.Parameters = append(operation.Parameters,
			apiParameter{Name: "cursor", In: "query", Schema: text}, apiParameter{Name: "limit", In: "query", Schema: apiSchema{Type: "integer"}})
	}
	if r.Method == http.MethodPost {
		// A body may be left out exactly if the door would take an empty one.
		operation.Body = &apiBody{Required: new(call).decode(reflect.New(r.In).Interface()) != nil, Content: content(server.JSONType, r.In)}
	}
	switch r.In {
	case availabilityRoute.In:
		operation.Security = append(operation.Security, apiHeaders{})
	case reflect.TypeFor[schcp.RevocationRequest]():
		operation.Security = []apiHeaders{signedWith(schcp.HeaderAgentKey)}
	}
	return operation
}

func signedWith(headers ...string) apiHeaders {
	needed := apiHeaders{"Signature": nil, "Signature-Input": nil}
	for _, header := range headers {
		needed[header] = nil
	}
	return needed
}

func responses(status int, message reflect.Type) map[string]apiResponse {
	return map[string]apiResponse{
		strconv.Itoa(status): {Description: http.StatusText(status), Content: content(server.JSONType, message)},
		"default":            {Description: "A refusal, whose code decides the status.", Content: content(server.ProblemType, reflect.TypeFor[schcp.Refusal]())},
	}
}

func content(contentType string, message reflect.Type) apiContent {
	return apiContent{contentType: {Schema: apiSchema{Ref: schemaPrefix + message.Name()}}}
}
