package web

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/cookie"
)

// Cookies says how a door names and scopes its cookies.
type Cookies = cookie.Scope

// Cookie returns what the browser sent under a name, or nothing.
func (v *Visit) Cookie(name string) string { return v.Cookies.Get(v.R, name) }

// SetCookie has the browser keep a value for so long or, if life is zero, until it is closed.
func (v *Visit) SetCookie(name, value string, life time.Duration) {
	v.Cookies.Set(v.W, name, value, life)
}

// DeleteCookie has the browser drop a value.
func (v *Visit) DeleteCookie(name string) { v.Cookies.Delete(v.W, name) }
