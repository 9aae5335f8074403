// Package cookie reads and sets cookies that no script can read, and that no form
// of another site sends unless they are Framed.
package cookie

import (
	"cmp"
	"net/http"
	"time"
)

// Scope says how a door names its cookies, and where browsers send them.
type Scope struct {
	// Secure is for HTTPS. Names then start with __Host-, so that no other host
	// under an operator's domain can set them.
	Secure bool
	// Suffix ends each name. Browsers share cookies between ports, so it is often the port.
	Suffix string
	// Path limits them to some pages. It is ignored if Secure, since __Host- needs "/".
	Path string
	// Framed is for a page in another site's frame. Its cookies are kept apart for that site,
	// which browsers allow even where they block third parties' cookies.
	Framed bool
}

func (s Scope) cookie(name, value string, maxAge int) *http.Cookie {
	cookie := &http.Cookie{
		Name: name + s.Suffix, Value: value, Path: cmp.Or(s.Path, "/"), MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
	if s.Secure {
		cookie.Name, cookie.Path, cookie.Secure = "__Host-"+cookie.Name, "/", true
	}
	if s.Framed {
		cookie.Name += "_framed"
		cookie.SameSite, cookie.Secure, cookie.Partitioned = http.SameSiteNoneMode, true, true
	}
	return cookie
}

// Get returns what the browser sent under a name, or nothing.
func (s Scope) Get(r *http.Request, name string) string {
	cookie, err := r.Cookie(s.cookie(name, "", 0).Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// Set has the browser keep a value for so long or, if life is zero, until it is closed.
func (s Scope) Set(w http.ResponseWriter, name, value string, life time.Duration) {
	http.SetCookie(w, s.cookie(name, value, int(life.Seconds())))
}

// Delete has the browser drop a value.
func (s Scope) Delete(w http.ResponseWriter, name string) { http.SetCookie(w, s.cookie(name, "", -1)) }
