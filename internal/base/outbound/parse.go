package outbound

import (
	"fmt"
	"net/url"
)

// Parse reads an address that a stranger gave, and refuses one that may not be called.
func (r Reach) Parse(address string) (*url.URL, error) {
	const longest = 2048
	u, err := url.Parse(address)
	if err != nil || len(address) > longest || u.User != nil {
		return nil, fmt.Errorf("%w: it must be a URL of at most %d characters, with no user or password", ErrForbidden, longest)
	}
	return u, r.Check(u)
}
