package uspclient

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/usp"
)

func (s *Server) overREST(ctx context.Context, c call) ([]byte, error) {
	path, query, body, err := c.spread()
	if err != nil {
		return nil, err
	}
	address := strings.TrimSuffix(s.Profile.Endpoint("rest"), "/") + path
	request, err := http.NewRequestWithContext(ctx, c.Verb, address, bytes.NewReader(body))
	if err != nil {
		return nil, s.invalid("its endpoint is not a URL")
	}
	request.URL.RawQuery = query.Encode()
	if len(body) > 0 {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.idempotencyKey != "" {
		request.Header.Set(usp.HeaderIdempotencyKey, c.idempotencyKey)
	}
	if c.Access != usp.Public {
		if err := s.authenticate(request, c.Method, address, body); err != nil {
			return nil, err
		}
	}
	response, answer, err := s.send(request, maxAnswer)
	if err != nil || response.StatusCode/100 == 2 {
		return answer, err
	}
	// Where no profile led to the endpoint, a route that is missing means a wrong address.
	missing := response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusMethodNotAllowed
	if s.noProfile != nil && missing && c.PathParameter() == "" {
		return nil, s.noProfile
	}
	return nil, s.problem(response, answer)
}

// spread puts each of a call's arguments into the path, the query or the body.
func (c call) spread() (path string, query url.Values, body []byte, err error) {
	var members map[string]jsontext.Value
	if err := json.Unmarshal(c.arguments, &members); err != nil {
		return "", nil, nil, err
	}
	take := func(name string) (text string) {
		if value := members[name]; json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		delete(members, name)
		return text
	}
	path, query = c.Path, url.Values{}
	if name := c.PathParameter(); name != "" {
		id := take(name)
		if strings.Trim(id, ".") == "" {
			return "", nil, nil, fmt.Errorf("%s needs a %s", c.Name, name)
		}
		path = strings.Replace(path, "{"+name+"}", url.PathEscape(id), 1)
	}
	if c.Verb == http.MethodPost || c.Verb == http.MethodPut {
		body, err = json.Marshal(members, json.Deterministic(true))
		return path, query, body, err
	}
	for name := range members {
		query.Set(name, take(name))
	}
	return path, query, nil, nil
}

func (s *Server) authenticate(request *http.Request, method usp.Method, address string, body []byte) error {
	header := usp.HeaderAgent
	if s.Mode == usp.UCPNative {
		header = usp.HeaderUCPAgent
	}
	request.Header.Set(header, usp.AgentHeader(s.client.Profile))
	// This works only for a client whose profile publishes its key.
	if s.accepts(usp.HTTPMessageSignature) && !s.accepts(usp.PlatformKeyPop) {
		return usp.SignRequest(s.client.Key, request, body, s.client.now())
	}
	shown, err := s.authorize(method, usp.RESTTarget(method.Verb, address))
	request.Header.Set(usp.HeaderProof, shown.Proof)
	if shown.Credential != "" {
		request.Header.Set("Authorization", "DPoP "+shown.Credential)
	}
	return err
}

func (s *Server) problem(response *http.Response, body []byte) error {
	var problem usp.Problem
	_ = usp.Unmarshal(body, &problem) // Anything else has no code.
	failed := problem.Err()
	failed.Status = response.StatusCode
	if failed.Status == http.StatusUnauthorized {
		failed.Nonce = cmp.Or(response.Header.Get(usp.HeaderNonce), failed.Nonce)
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil {
		failed.RetryAfter = time.Duration(seconds) * time.Second
	}
	switch {
	case failed.Status >= http.StatusInternalServerError:
		failed.Code = usp.ServerError
	case failed.Code != "":
	case passing(failed.Status):
		failed.Code = usp.ServiceUnavailable
	default:
		failed.Code = usp.InvalidRequest
	}
	failed.Content = cmp.Or(failed.Content, problem.Title, "HTTP status "+strconv.Itoa(failed.Status))
	return failed
}
