package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/internal/terminal"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// guestFlags is embedded by every command that a guest runs.
type guestFlags struct {
	Data string `help:"Your own folder, as for pencil me (default: pencil/me in your configuration folder)." placeholder:"DIR" type:"path"`
	JSON bool   `help:"Print the result as JSON." name:"json"`
}

// folderOpener opens a person's folder for a command.
type folderOpener func(context.Context, me.Options) (*me.Folder, error)

// run runs a command, which makes nothing in a folder until it makes a key there.
func (f guestFlags) run(ctx context.Context, command func(*terminal.Terminal) error) error {
	return f.runIn(ctx, me.LookInFolder, command)
}

func (f guestFlags) runIn(ctx context.Context, open folderOpener, command func(*terminal.Terminal) error) (err error) {
	options := me.Options{Dir: f.Data, Log: slog.New(slog.DiscardHandler)}
	if options.Dir == "" {
		if options.Dir, err = me.DefaultDir(); err != nil {
			return err
		}
	}
	folder, err := open(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, folder.Close()) }()
	makeFolder := func(ctx context.Context) (*guest.Guest, error) {
		made, err := me.OpenFolder(ctx, options)
		if err != nil {
			return nil, err
		}
		// The folder that this replaces had no key, so it has nothing open.
		folder = made
		return made.Guest, nil
	}
	return command(&terminal.Terminal{
		Guest: folder.Guest, Dir: folder.Dir, MakeFolder: makeFolder, In: os.Stdin, Dialogue: os.Stderr, Out: os.Stdout, JSON: f.JSON,
	})
}

type choiceFlags struct {
	With     string   `help:"The person or thing to have it with, where the host gives a choice." placeholder:"NAME"`
	Party    int      `help:"How many people it is for." placeholder:"N"`
	Duration string   `help:"How long, where that is yours to choose: 90m, 2h, 3d." placeholder:"LENGTH"`
	Addon    []string `help:"An extra of that service, by name or id. Repeat it for several." placeholder:"NAME" sep:"none" env:"-"`
}

func (f choiceFlags) choice(url, service string) terminal.Choice {
	return terminal.Choice{URL: url, Choice: guest.Choice{Service: service, With: f.With, Party: f.Party, Duration: f.Duration, Addons: f.Addon}}
}

type placeFlags struct {
	Place      string `help:"Where, for a service that is not at the host's: a name or an address." placeholder:"TEXT"`
	PostalCode string `help:"Your postal code, for a service at your address." placeholder:"CODE"`
	Country    string `help:"Your country's two letters, with --postal-code." placeholder:"CC"`
}

func (f placeFlags) place() schcp.Place { return guest.TypedPlace(f.Place, f.PostalCode, f.Country) }

const (
	timesHelp   = `Times are the host's local ones, such as "tomorrow 2pm", "fri 9:30", "8 Jan 14:00" or "2027-01-08 14:00".`
	signingHelp = `You are shown the exact terms, and they are signed only after your yes and your passphrase. ` +
		`When standard input is not a terminal, each answer is a line of it.`
)

type slotsCmd struct {
	URL     string   `arg:"" help:"The host's address."`
	Service string   `arg:"" optional:"" help:"A service's id or name. Without it, the host's services are listed."`
	Day     []string `arg:"" optional:"" help:"One day to look at. Without it, the next seven."`
	From    string   `help:"The first day or time to look at." placeholder:"WHEN"`
	To      string   `help:"The last day, or the time to stop at." placeholder:"WHEN"`
	Limit   int      `help:"List only the first N." placeholder:"N"`
	choiceFlags
	guestFlags
}

func (slotsCmd) Help() string {
	return timesHelp + " A public host needs no key.\n\n  pencil slots salon.example\n  pencil slots salon.example haircut friday --with Ana"
}

func (c slotsCmd) Run(ctx context.Context) error {
	search := terminal.Search{Choice: c.choice(c.URL, c.Service), Day: strings.Join(c.Day, " "), From: c.From, To: c.To, Limit: c.Limit}
	return c.run(ctx, func(t *terminal.Terminal) error { return t.Slots(ctx, search) })
}

type bookCmd struct {
	URL     string            `arg:"" help:"The host's address."`
	Service string            `arg:"" help:"A service's id or name."`
	When    []string          `arg:"" help:"The day and time."`
	Name    string            `help:"Your name. It is asked for on first use, and remembered." placeholder:"NAME"`
	Email   string            `help:"Your e-mail address; the first that you give is remembered." placeholder:"ADDRESS"`
	Phone   string            `help:"Your phone number; the first that you give is remembered." placeholder:"NUMBER"`
	Notes   string            `help:"Anything that the host should know." placeholder:"TEXT"`
	For     string            `help:"Whom it is for, if not you, such as your child." placeholder:"NAME" env:"-"`
	Reply   map[string]string `help:"Your reply to one of the host's questions. Without it, you are asked." placeholder:"ID=TEXT" mapsep:"none" env:"-"`
	Repeat  string            `help:"Book several dates with one yes: \"weekly 6 times\", \"every other week for 2 months\"." placeholder:"RULE" env:"-"`
	Again   bool              `help:"Book it even if you have this service at this time already." env:"-"`
	choiceFlags
	placeFlags
	guestFlags
}

func (bookCmd) Help() string {
	return timesHelp + "\n\n" + signingHelp + " The answers are: yes, then the passphrase. On first use your key is made, " +
		"and these come before them: your name (unless --name is given), then a new passphrase twice.\n\n" +
		"  pencil book salon.example haircut friday 2pm --with Ana"
}

func (c bookCmd) Run(ctx context.Context) error {
	order := terminal.Order{
		Choice: c.choice(c.URL, c.Service), When: strings.Join(c.When, " "), Place: c.place(),
		Details: schcp.Guest{Name: c.Name, Email: c.Email, Phone: c.Phone}, Notes: c.Notes, Again: c.Again,
		Intake: guest.Intake{For: c.For, Replies: c.Reply}, Repeat: c.Repeat,
	}
	return c.run(ctx, func(t *terminal.Terminal) error { return t.Book(ctx, order) })
}

type bookingsCmd struct {
	URL string `arg:"" optional:"" help:"Only this host. Without it, every host that you have used."`
	All bool   `help:"Also list past bookings."`
	guestFlags
}

func (c bookingsCmd) Run(ctx context.Context) error {
	return c.run(ctx, func(t *terminal.Terminal) error { return t.Bookings(ctx, c.URL, c.All) })
}

// bookingArgument is embedded by every command that works on one booking.
type bookingArgument struct {
	Booking string `arg:"" help:"The booking's id, or its last few characters."`
	guestFlags
}

type moveCmd struct {
	bookingArgument
	When     []string `arg:"" optional:"" help:"The new day and time. A time alone keeps the day."`
	Duration string   `help:"A new length, where that is yours to choose." placeholder:"LENGTH"`
	Accept   bool     `help:"Accept the other time or place that the host proposed." env:"-"`
	Decline  bool     `help:"Decline that, or withdraw a move of yours that waits for the host." env:"-"`
	AndLater bool     `help:"Also move the later dates of its repeat, each by as many days." env:"-"`
	placeFlags
}

func (moveCmd) Help() string {
	return timesHelp + "\n\n" + signingHelp + " The booking keeps its time until the new one is certain.\n\n  pencil move 7k2m saturday 10am"
}

func (c moveCmd) Run(ctx context.Context) error {
	move := terminal.Move{Booking: c.Booking, When: strings.Join(c.When, " "), Duration: c.Duration, Place: c.place(), Accept: c.Accept, Decline: c.Decline, AndLater: c.AndLater}
	return c.run(ctx, func(t *terminal.Terminal) error { return t.Move(ctx, move) })
}

type cancelCmd struct {
	bookingArgument
	Message  string `help:"Your words to the host." placeholder:"TEXT"`
	AndLater bool   `help:"Also cancel the later dates of its repeat." env:"-"`
}

func (cancelCmd) Help() string {
	return "You are first shown any terms or fee that the host states for cancelling, and whether it is late. " + signingHelp
}

func (c cancelCmd) Run(ctx context.Context) error {
	return c.run(ctx, func(t *terminal.Terminal) error {
		if c.AndLater {
			return t.CancelOnward(ctx, c.Booking, typing.Text(c.Message))
		}
		return t.Cancel(ctx, c.Booking, typing.Text(c.Message))
	})
}

type reconfirmCmd struct{ bookingArgument }

func (reconfirmCmd) Help() string { return signingHelp }

func (c reconfirmCmd) Run(ctx context.Context) error {
	return c.run(ctx, func(t *terminal.Terminal) error { return t.Reconfirm(ctx, c.Booking) })
}

type verifyCmd struct {
	File   string `arg:"" help:"A receipt file or a meeting's evidence bundle; - for standard input."`
	Online bool   `help:"Also ask each host whether it publishes the keys in the file."`
	guestFlags
}

func (verifyCmd) Help() string {
	return "It needs no key and no network, and fails if anything in the file has been altered."
}

func (c verifyCmd) Run(ctx context.Context) error {
	// Contacts only improve the names, so a folder that cannot be opened is no reason to stop.
	openOrNobody := func(ctx context.Context, options me.Options) (*me.Folder, error) {
		if folder, err := me.LookInFolder(ctx, options); err == nil {
			return folder, nil
		}
		return me.Nobody(options), nil
	}
	return c.runIn(ctx, openOrNobody, func(t *terminal.Terminal) error { return t.Verify(ctx, c.File, c.Online) })
}
