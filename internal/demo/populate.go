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
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/server/desk/signup"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Passphrase seals the key of everyone in the sample world.
const Passphrase = "pencil demo"

const (
	operator        = "daybook"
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

func (r resident) calendar() string { return r.handle() + "." + operator }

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

func (w *world) populate(ctx context.Context) (err error) {
	for _, p := range w.people {
		if w.fresh {
			p.here, err = p.Owner.SetUp(ctx, person.Details{Guest: p.details(), Timezone: zone}, Passphrase)
		} else {
			p.here, err = p.Owner.Prove(ctx, person.Passphrase(Passphrase))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	if !w.fresh {
		return nil
	}
	for _, name := range businesses {
		if err := w.openBusiness(ctx, name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	for i, p := range w.people {
		if _, err := p.do(ctx)(p.Owner.ReviewRegistries(ctx, []string{w.url(registry)})); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		if !p.hasCalendar {
			continue
		}
		if err := w.giveCalendar(ctx, p, w.people[:i]); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return nil
}

func (w *world) openBusiness(ctx context.Context, name string) error {
	file, err := hostFiles.ReadFile("world/" + name + ".yaml")
	if err != nil {
		return err
	}
	def, err := host.Parse(fmt.Appendf(nil, "url: %s\nregistry: %s\n%s", w.url(name), w.url(registry), os.Expand(string(file), w.url)))
	if err != nil {
		return err
	}
	return w.site.Engine.Create(ctx, def)
}

// do has the person approve a consent at their key app.
func (p *user) do(ctx context.Context) func(*person.Consent, error) (person.Result, error) {
	return func(consent *person.Consent, err error) (person.Result, error) {
		if err != nil {
			return person.Result{}, err
		}
		return p.Owner.Approve(ctx, consent, p.here)
	}
}

func (w *world) giveCalendar(ctx context.Context, p *user, friends []*user) error {
	link, err := signup.Invite(ctx, w.site.Engine, w.origin(operator))
	if err != nil {
		return err
	}
	if _, err := p.do(ctx)(p.Owner.ReviewJoin(ctx, link, p.handle())); err != nil {
		return err
	}
	if err := p.addServices(ctx); err != nil {
		return err
	}
	if p.rule != nil {
		if _, err := p.do(ctx)(p.Owner.ReviewRule(ctx, *p.rule)); err != nil {
			return err
		}
	}
	for _, friend := range friends {
		invitation, err := friend.do(ctx)(friend.Owner.ReviewContactLink(ctx, p.name))
		if err != nil {
			return err
		}
		if _, err := p.do(ctx)(p.Owner.ReviewFriendsLink(ctx, invitation.Paste, friend.name)); err != nil {
			return err
		}
		if err := friend.Owner.Sync(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *user) addServices(ctx context.Context) error {
	desk, err := p.Owner.Desk(ctx)
	if err != nil {
		return err
	}
	definition, err := desk.Definition(ctx)
	if err != nil {
		return err
	}
	definition.Text, definition.File.Policies.Retention = "", "P30D"
	definition.File.Services = append(definition.File.Services,
		host.ServiceFile{ID: "playdate", Name: "Playdate", Place: string(host.PlaceElsewhere)},
		host.ServiceFile{ID: "coffee", Name: "Coffee", Place: string(host.PlaceElsewhere)})
	_, err = desk.Redefine(ctx, definition)
	return err
}
