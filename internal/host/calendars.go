package host

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
)

func (c *checker) calendars(files *[]CalendarFile, email string) []Calendar {
	var calendars []Calendar
	for f := range each(c, files, 10) {
		switch {
		case f.Kept != "" && f.URL != "":
			c.mistake(&f.Kept, "give either url or kept; a new address needs its password again")
		case f.Kept != "":
			c.mistake(&f.Kept, "this host has stored no such calendar; give its url, and its password if it has one")
			continue
		}
		if !c.require(&f.URL) {
			continue
		}
		u, err := f.address()
		if err != nil {
			c.mistake(&f.URL, "this is not a web address")
			continue
		}
		// Many servers hand out an address with the user and password in it.
		id, login := f.id(u), u.User
		password, _ := login.Password()
		user := cmp.Or(c.line(&f.User), login.Username())
		u.User = nil
		calendar := Calendar{
			ID: id, URL: c.callable(&f.URL, u), User: user, Password: cmp.Or(f.Password, password),
			CalDAV: c.flag(&f.CalDAV, user != ""), Write: c.flag(&f.Write, false), Email: cmp.Or(c.email(&f.Email), email),
		}
		switch {
		case len(f.Password) > maxURL:
			c.mistake(&f.Password, "this is longer than %d bytes", maxURL)
		case calendar.Password != "" && user == "":
			c.mistake(&f.Password, "a password needs a user")
		case calendar.Write && !calendar.CalDAV:
			c.mistake(&f.Write, "only a CalDAV calendar can be written to; give its user and password")
		}
		if slices.ContainsFunc(calendars, func(other Calendar) bool { return other.ID == calendar.ID }) {
			c.mistake(&f.URL, "this calendar is listed twice")
		}
		calendars = append(calendars, calendar)
	}
	return calendars
}

func (f *CalendarFile) address() (*url.URL, error) {
	u, err := url.Parse(f.URL)
	if err == nil && (u.Scheme == "webcal" || u.Scheme == "webcals") {
		plain := u.Scheme == "webcal" && outbound.IsLoopback(u.Hostname())
		u.Scheme = "https"
		if plain {
			u.Scheme = "http"
		}
	}
	return u, err
}

// id hashes no password, which could be guessed from it.
func (f *CalendarFile) id(u *url.URL) string {
	sum := sha256.Sum256([]byte(u.Redacted() + "\n" + f.User))
	return hex.EncodeToString(sum[:8])
}

// keptName is what stands for a checked calendar in an export.
func (f *CalendarFile) keptName() string {
	u, err := f.address()
	if err != nil {
		return ""
	}
	return u.Hostname() + "/" + f.id(u)
}

func (f *File) calendars() []*CalendarFile {
	var all []*CalendarFile
	for i := range f.Calendars {
		all = append(all, &f.Calendars[i])
	}
	for _, r := range f.Resources {
		for i := range r.Calendars {
			all = append(all, &r.Calendars[i])
		}
	}
	return all
}

// HideSecrets replaces each calendar's address and password with Kept.
func (f *File) HideSecrets() {
	for _, calendar := range f.calendars() {
		if calendar.URL != "" {
			calendar.Kept, calendar.URL, calendar.Password = calendar.keptName(), "", ""
		}
	}
}

// StopWriting has bookings go to none of the calendars.
func (f *File) StopWriting() {
	for _, calendar := range f.calendars() {
		calendar.Write = ""
	}
}

// RestoreSecrets undoes HideSecrets for the calendars that stored has.
func (f *File) RestoreSecrets(stored *Definition) {
	known := map[string]*CalendarFile{}
	for _, calendar := range stored.File().calendars() {
		known[calendar.keptName()] = calendar
	}
	for _, calendar := range f.calendars() {
		if was := known[calendar.Kept]; was != nil && calendar.URL == "" {
			calendar.Kept, calendar.URL, calendar.Password = "", was.URL, cmp.Or(calendar.Password, was.Password)
		}
	}
}

func (f *File) fetchSecrets(stored func(id string) (*Definition, error)) error {
	if stored == nil || !slices.ContainsFunc(f.calendars(), func(c *CalendarFile) bool { return c.Kept != "" }) {
		return nil
	}
	origin, err := ParseOrigin(f.URL)
	if err != nil {
		return nil // The check reports it.
	}
	def, err := stored(origin.Host)
	if def != nil {
		f.RestoreSecrets(def)
	}
	return err
}
