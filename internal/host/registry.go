package host

import (
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/usp"
)

// plainPath needs no escaping, and has no segment that a server would resolve away.
var plainPath = regexp.MustCompile(`^(/\.*[\w~:@+=,-][\w.~:@+=,-]*)*$`)

// ParseRegistry reads a registry's URL: an origin, and perhaps a path.
func ParseRegistry(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Host == "" {
		return ParseOrigin(text) // It says what is wrong.
	}
	path := usp.RegistryPath(u.EscapedPath())
	if u.User != nil || u.RawQuery != "" || u.Fragment != "" || !plainPath.MatchString(path) {
		return nil, errors.New("a registry's address may have a plain path, like https://example.com/api/registry, but no user, ? or #")
	}
	registry, err := ParseOrigin(outbound.Origin(u))
	if err != nil {
		return nil, err
	}
	registry.Path = path
	return registry, nil
}
