package outbound

import "net/http"

// A Shortcut answers, without the network, the calls that are for the caller's own
// site. For any other it returns nil and no error, and leaves the body unread.
type Shortcut func(*http.Request) (*http.Response, error)

// HTTP returns the shortcut for an option that takes a caller's own client. Unlike
// any other such client, it leaves every check and limit of DoWith in force.
func (s Shortcut) HTTP() *http.Client { return &http.Client{Transport: s, CheckRedirect: followNone} }

// RoundTrip implements http.RoundTripper, and reaches only public addresses.
func (s Shortcut) RoundTrip(req *http.Request) (*http.Response, error) {
	return Client{Shortcut: s}.RoundTrip(req)
}

// send makes one call, whose address has been checked.
func (c Client) send(req *http.Request) (*http.Response, error) {
	if c.Shortcut != nil {
		if resp, err := c.Shortcut(req); resp != nil || err != nil {
			return resp, err
		}
	}
	return transport.RoundTrip(req)
}
