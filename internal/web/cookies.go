package web

import (
	"cmp"
	"net/http"
	"time"
)

// Cookies says how a door names and scopes its cookies. No script can read them,
// and no form of another site sends them.
type Cookies struct {
	// Secure is for HTTPS. Names then start with __Host-, so that no other host
	// under an operator's domain can set them.
	Secure bool
	// Suffix ends each name. Browsers share cookies between ports, so it is often the port.
	Suffix string
	// Path limits them to some pages. It is ignored if Secure, since __Host- needs "/".
	Path string
}

func (c Cookies) cookie(name, value string, maxAge int) *http.Cookie {
	cookie := &http.Cookie{
		Name: name + c.Suffix, Value: value, Path: cmp.Or(c.Path, "/"), MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
	if c.Secure {
		cookie.Name, cookie.Path, cookie.Secure = "__Host-"+cookie.Name, "/", true
	}
	return cookie
}

// Cookie returns what the browser sent under a name, or nothing.
func (v *Visit) Cookie(name string) string {
	cookie, err := v.R.Cookie(v.Cookies.cookie(name, "", 0).Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// SetCookie has the browser keep a value for so long or, if life is zero, until it is closed.
func (v *Visit) SetCookie(name, value string, life time.Duration) {
	http.SetCookie(v.W, v.Cookies.cookie(name, value, int(life.Seconds())))
}

// DeleteCookie has the browser drop a value.
func (v *Visit) DeleteCookie(name string) { http.SetCookie(v.W, v.Cookies.cookie(name, "", -1)) }
