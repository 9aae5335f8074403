package demo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Passphrase seals the key of everyone in the sample world.
const Passphrase = "pencil demo"

const (
	daybook         = "daybook"
	exampleCheckout = "checkout"
	zone            = "America/Toronto"
)

//go:embed world/*.yaml
var hostFiles embed.FS

var businesses = []string{"fades", "rosies", "harbourview", "maple", "bellwoods", "lakeside", "stillwater"}

// user is someone in the sample world, with their `pencil me`.
type user struct {
	*me.Me
	resident
	// here stands for them being at their key app.
	here person.Presence
}

type resident struct {
	name, about string
	hasCalendar bool
	rule        *person.Rule
}

const year = 365 * 24 * time.Hour

var residents = []resident{
	{"Noor Haddad", "Organizes things. A rule of hers says yes to playdates and coffee.", true,
		&person.Rule{Label: "Playdates and coffee with my contacts", Services: []string{"playdate", "coffee"}, For: year}},
	{"Priya Shah", "A rule of hers says yes to playdates at the weekend.", true,
		&person.Rule{Label: "Weekend playdates with my contacts", Services: []string{"playdate"}, Weekdays: []schcp.Weekday{"sat", "sun"}, For: year}},
	{"Ellis Moreau", "Has no rules, and is asked every time.", true, nil},
	{"Sam Whitlock", "Books at businesses, and keeps no calendar here.", false, nil},
	{"Kim Osei", "Books at businesses, and keeps no calendar here.", false, nil},
	{"Alex Rivera", "Books at businesses, and keeps no calendar here.", false, nil},
}

func (r resident) first() string { return strings.Fields(r.name)[0] }

func (r resident) handle() string { return strings.ToLower(r.first()) }

func (r resident) calendar() string { return r.handle() + "." + daybook }

func (r resident) details() schcp.Guest {
	return schcp.Guest{Name: r.name, Email: r.handle() + "@example.org"}
}

func (w *world) openPeople(ctx context.Context) error {
	// The passphrase is public, so a slow seal would only slow the start.
	person.WorkFactor = 10
	for _, r := range residents {
		dir, err := filepath.Abs(filepath.Join(w.Dir, "people", r.handle()))
		if err != nil {
			return err
		}
		process, err := me.Open(ctx, me.Options{Dir: dir, URL: w.origin(r.handle()), Now: w.clock.now, Log: w.Log})
		if err != nil {
			return err
		}
		w.people = append(w.people, &user{Me: process, resident: r})
	}
	return nil
}

func (w *world) closePeople() (err error) {
	for _, p := range w.people {
		err = errors.Join(err, p.Close())
	}
	return err
}

func (w *world) populate(ctx context.Context) {
	for _, p := range w.people {
		about(p.name, func() { w.admit(ctx, p) })
	}
	if !w.fresh {
		return
	}
	for _, name := range businesses {
		about(name, func() { w.openBusiness(ctx, name) })
	}
	for i, p := range w.people {
		about(p.name, func() { w.furnish(ctx, p, w.people[:i]) })
	}
}

// about puts a name before the mishap of some steps, if they have one.
func about(name string, steps func()) {
	if err := attempt(steps); err != nil {
		check(fmt.Errorf("%s: %w", name, err))
	}
}

// admit makes a person's key in a fresh world, and otherwise opens it.
func (w *world) admit(ctx context.Context, p *user) {
	if w.fresh {
		p.here = must(p.Owner.SetUp(ctx, person.Details{Guest: p.details(), Timezone: zone}, Passphrase))
	} else {
		p.here = must(p.Owner.Prove(ctx, person.Passphrase(Passphrase)))
	}
}

func (w *world) openBusiness(ctx context.Context, name string) {
	file := os.Expand(string(must(hostFiles.ReadFile("world/"+name+".yaml"))), w.url)
	def := must(host.Parse(fmt.Appendf(nil, "url: %s\nregistry: %s\n%s", w.url(name), w.url(registry), file)))
	check(w.site.Engine.Create(ctx, def))
}

// agree has the person approve a consent at their key app.
func (p *user) agree(ctx context.Context, consent *person.Consent) person.Result {
	return must(p.Owner.Approve(ctx, consent, p.here))
}

// furnish gives a person the registry and, if they keep a calendar, that with its rule and contacts.
func (w *world) furnish(ctx context.Context, p *user, friends []*user) {
	p.agree(ctx, must(p.Owner.ReviewRegistries(ctx, []string{w.url(registry)})))
	if !p.hasCalendar {
		return
	}
	link := must(operator.Invite(ctx, w.site.Engine, w.origin(daybook)))
	p.agree(ctx, must(p.Owner.ReviewJoin(ctx, link, p.handle())))
	p.addServices(ctx)
	if p.rule != nil {
		p.agree(ctx, must(p.Owner.ReviewRule(ctx, *p.rule)))
	}
	for _, friend := range friends {
		invitation := friend.agree(ctx, must(friend.Owner.ReviewContactLink(ctx, p.name)))
		p.agree(ctx, must(p.Owner.ReviewFriendsLink(ctx, invitation.Paste, friend.name)))
		check(friend.Owner.Sync(ctx))
	}
}

func (p *user) addServices(ctx context.Context) {
	desk := must(p.Owner.Desk(ctx))
	definition := must(desk.Definition(ctx))
	definition.Text, definition.File.Policies.Retention = "", "P30D"
	definition.File.Services = append(definition.File.Services,
		host.ServiceFile{ID: "playdate", Name: "Playdate", Place: string(host.PlaceElsewhere)},
		host.ServiceFile{ID: "coffee", Name: "Coffee", Place: string(host.PlaceElsewhere)})
	must(desk.Redefine(ctx, definition))
}
