package pages

import (
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/web"
	"slices"
)

const (
	allSettingsPath = "/settings/all"
	accountPath     = "/settings/account"
)

// place is a page to which the desk's navigation leads. Only those who may open it see its link.
type place struct {
	path, label string
	// about is shown in the list of settings.
	about string
}

// sections are in the bar of every page.
var sections = []place{
	{path: "", label: "Calendar"},
	{path: "/waiting", label: "Waiting"},
	{path: "/bookings", label: "Bookings"},
	{path: clientsPath, label: "Clients"},

	{path: "/time-off", label: "Time off"},
	{path: numbersPath, label: "Numbers"},

	{path: allSettingsPath, label: "Settings"},
}

// settingsGroup is one heading in the list of settings.
type settingsGroup struct {
	title  string
	places []place
}

var settingsGroups = []settingsGroup{
	{"Your business", []place{
		{"/settings", "About you", "Name, address, time zone and currency"},
		{"/settings/page", "Booking page", "Its look, languages and links"},
		{"/settings/hours", "Hours", "When you are open"},
		{"/settings/services", "Services", "What guests can book"},
		{"/settings/resources", "Staff and rooms", "Who and what can be booked"},
		{"/settings/policies", "Policies", "Approving, cancelling, reminders and limits"},
	}},
	{"Connections", []place{
		{"/settings/calendars", "Calendars", "Outside calendars and feeds"},
		{"/settings/tokens", "Assistants", "Assistants, and tokens for programs"},
		{"/settings/mail", "Mail", "The server that sends your e-mail"},
		{webhooksPath, "Webhooks", "Tell your other tools about bookings"},
		{"/settings/deliveries", "Deliveries", "What could not be sent"},
	}},
	{"Your data", []place{
		{importPath, "Import", "Appointments and clients from another system"},
		{"/settings/file", "Host file", "All the settings as one text"},
	}},
	{"People", []place{
		{teamPath, "Team", "Who can sign in, and with which role"},
		{ownHoursPath, "Your hours", "When you can be booked"},
		{accountPath, "Signing in", "Your password and passkeys"},
	}},
}

// settingsGroups has the settings that are of use to the visitor.
func (v *visit) settingsGroups() (groups []settingsGroup) {
	needless := map[string]bool{teamPath: v.Host.Kind == host.Person, ownHoursPath: v.User.Column == ""}
	for _, group := range settingsGroups {
		group.places = slices.DeleteFunc(slices.Clone(group.places), func(p place) bool { return !v.mayOpen(p.path) || needless[p.path] })
		if len(group.places) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

func showAllSettings(v *visit) error {
	return v.render(allSettingsPath, "Settings", allSettingsPage(v.settingsGroups()))
}

// mayOpen reports whether the visitor's role has a page. The path is as in everyPage.
func (v *visit) mayOpen(path string) bool { return v.May(v.pages[path].role) }

// mayDo reports whether the visitor's role has one of a page's actions.
func (v *visit) mayDo(path, action string) bool { return v.May(v.pages[path].roleFor(action)) }

// links leads to those of some places that the visitor may open, and marks the one at a path.
func (v *visit) links(current string, places []place) (links []web.Link) {
	for _, p := range places {
		if v.mayOpen(p.path) && (p.path != clientsPath || v.HasClients()) {
			links = append(links, web.Link{Label: p.label, URL: at(p.path), Current: p.path == current})
		}
	}
	return links
}
