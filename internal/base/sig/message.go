package sig

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// Message is what an HTTP signature can cover, of a request or of a response.
type Message struct {
	Method, Scheme, Authority string
	// Path and Query are as sent, still percent-encoded. Query has no "?".
	Path, Query string
	// Status is set for a response.
	Status int
	Header http.Header
}

// RequestMessage describes a request, outgoing or incoming, and shares its
// header. A server that knows its own origin should then set Scheme and
// Authority, since a proxy hides the one and the sender chooses the other.
func RequestMessage(r *http.Request) Message {
	scheme := r.URL.Scheme
	if scheme == "" {
		scheme = "http"
		if r.TLS != nil {
			scheme = "https"
		}
	}
	return Message{
		Method: r.Method, Scheme: scheme, Authority: Authority(scheme, cmp.Or(r.Host, r.URL.Host)),
		Path: cmp.Or(r.URL.EscapedPath(), "/"), Query: r.URL.RawQuery, Header: r.Header,
	}
}

// Authority writes a host and port in lower case, without the scheme's default port.
func Authority(scheme, host string) string {
	defaultPort := ":80"
	if scheme == "https" {
		defaultPort = ":443"
	}
	return strings.TrimSuffix(strings.ToLower(host), defaultPort)
}

// component returns the value of a derived component or of a header field.
func (m Message) component(name string) (string, error) {
	if name == "@status" && m.Status != 0 {
		return strconv.Itoa(m.Status), nil
	}
	if m.Status == 0 {
		switch name {
		case "@method":
			return m.Method, nil
		case "@scheme":
			return m.Scheme, nil
		case "@authority":
			return m.Authority, nil
		case "@path":
			return m.Path, nil
		case "@query":
			return "?" + m.Query, nil
		case "@request-target":
			return m.target(), nil
		case "@target-uri":
			return m.Scheme + "://" + m.Authority + m.target(), nil
		}
	}
	lines := m.Header.Values(name)
	if len(lines) == 0 || name != strings.ToLower(name) {
		return "", fmt.Errorf("the signature covers %.60q, which the message does not have", name)
	}
	value := strings.Trim(lines[0], " \t")
	for _, line := range lines[1:] {
		value += ", " + strings.Trim(line, " \t")
	}
	return value, nil
}

func (m Message) target() string {
	if m.Query == "" {
		return m.Path
	}
	return m.Path + "?" + m.Query
}
