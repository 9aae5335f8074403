package page

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/internal/web"
)

const languageField, languageCookie = "lang", "pencil_language"

// inLanguage gives each request its locale before anything can refuse it.
type inLanguage struct{ next http.Handler }

func (d inLanguage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.next.ServeHTTP(w, withLocale(r))
}

// Refuse implements server.Refuser. Its other refusals are for whoever runs the server.
func (inLanguage) Refuse(w http.ResponseWriter, r *http.Request, refusal server.Refusal) {
	r = withLocale(r)
	switch l := locale.From(r.Context()); refusal.Status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		web.Say(w, r, refusal.Status, l.T("Not just now"), l.T("Too much is being asked at once. Wait a moment, and try again."))
	default:
		http.Error(w, refusal.Detail, refusal.Status)
	}
}

func withLocale(r *http.Request) *http.Request {
	request := server.From(r.Context())
	// A flood is refused before its host is looked up.
	offered := locale.Languages()
	if request.Host != nil {
		offered = request.Host.Languages
	}
	cookies := web.Cookies{Secure: request.Secure, Framed: web.Framed(r)}
	wanted := cmp.Or(r.URL.Query().Get(languageField), cookies.Get(r, languageCookie))
	return r.WithContext(locale.NewContext(r.Context(), locale.Choose(offered, wanted, r.Header.Get("Accept-Language"))))
}

func (v *visit) chooseLanguage() {
	v.use(locale.From(v.Ctx))
	if v.languageChosen() {
		v.SetCookie(languageCookie, v.Language(), cookieLife)
	}
}

func (v *visit) use(l locale.Locale) { v.Locale, v.words = l, v.Host.In(l) }

func (v *visit) languageChosen() bool {
	return slices.Contains(v.Host.Languages, v.Query.Get(languageField))
}

// readAs shows a record in the language and the zone in which its guest made it, unless this browser has chosen others.
func (v *visit) readAs(details model.Details) {
	if zone := host.LoadZone(details.Zone); zone != nil && !v.zoneKnown {
		v.Zone = zone
	}
	if !v.languageChosen() && slices.Contains(v.Host.Languages, details.Language) {
		v.use(locale.New(details.Language, v.Region()))
	}
}

func withLanguage(address, tag string) string { return with(address, languageField, tag) }

// thisPage is an address that shows the page again.
func (v *visit) thisPage() string {
	if v.here == "" && !v.Posted() && web.IsLocal(v.R.URL.RequestURI()) {
		return v.R.URL.RequestURI()
	}
	return cmp.Or(v.here, v.Back)
}
