package keyapp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/schcp"
)

// ErrNoCalendar means that the person has no calendar of their own.
var ErrNoCalendar = errors.New("you have no calendar of your own yet")

// Desk calls the person's own calendar.
func (a *App) Desk() (deskapi.Client, error) {
	switch key, kept := a.unlocked(); {
	case key == nil:
		return deskapi.Client{}, ErrLocked
	case kept.CalendarURL == "":
		return deskapi.Client{}, ErrNoCalendar
	default:
		return deskapi.Client{URL: kept.CalendarURL, Token: kept.CalendarToken, HTTP: a.Store.Client.HTTP}, nil
	}
}

// Join is the deed of turning an operator's invitation into the person's
// calendar. The subdomain may be empty, and is then made from their name.
func (a *App) Join(link, subdomain string) (*Deed, error) {
	_, operator, err := agent.Origin(link)
	if err != nil || !strings.Contains(link, "://") {
		return nil, errors.New("paste the whole invitation link, starting with https://")
	}
	if strings.Contains(link, deskapi.ContactPath) {
		return nil, errors.New("that link is from a friend, not from an operator; accept it under Contacts")
	}
	person, err := a.Person()
	if err != nil {
		return nil, err
	}
	request := deskapi.JoinRequest{
		Name: person.Details.Name, Owner: person.Principal, Timezone: person.Timezone, Email: person.Details.Email,
		Subdomain: subdomain, RetryKey: rand.Text(),
	}
	if request.Timezone == "" {
		return nil, errors.New("a calendar needs your time zone; give it under Settings first")
	}
	text := fmt.Sprintf("I get a calendar of my own, kept by %s.\nOnly my contacts can see when I am free, and nothing on it is agreed without my signature.\n"+
		"%[1]s is told my name and e-mail, and can see my contacts and what is on the calendar.", operator)
	return a.changing("Get your calendar", "Approve", text+leaving(person, ""), func(ctx context.Context, _ *keystore.Key) (Result, error) {
		joined, err := deskapi.Client{HTTP: a.Store.Client.HTTP}.Join(ctx, link, request)
		if _, refused := errors.AsType[*schcp.Refusal](err); err != nil && !refused {
			// The link may be used up with its answer lost, and only the same retry key gets that again.
			joined, err = deskapi.Client{HTTP: a.Store.Client.HTTP}.Join(ctx, link, request)
		}
		if err != nil {
			return Result{}, err
		}
		return a.useCalendar(ctx, joined.Host.URL, joined.Token)
	})
}

// Connect is the deed of using a calendar that exists, given a token to its desk.
func (a *App) Connect(ctx context.Context, address, token string) (*Deed, error) {
	origin, id, err := agent.Origin(address)
	if err != nil {
		return nil, err
	}
	person, err := a.Person()
	if err != nil {
		return nil, err
	}
	about, err := deskapi.Client{URL: origin, Token: token, HTTP: a.Store.Client.HTTP}.Host(ctx)
	if err != nil {
		return nil, err
	}
	if about.Owner != person.Principal {
		return nil, fmt.Errorf("%s is not your calendar: its host file needs \"kind: person\" and \"owner: %s\"", id, person.Principal)
	}
	return a.changing("Connect your calendar", "Approve", "My own calendar is "+id+".\nIt is told who my contacts are."+leaving(person, origin),
		func(ctx context.Context, _ *keystore.Key) (Result, error) { return a.useCalendar(ctx, origin, token) })
}

func leaving(person keystore.Person, next string) string {
	if person.Calendar == "" || person.Calendar == next {
		return ""
	}
	return "\nI stop reading " + person.Calendar + ". What is booked there stands, and its rules go on answering until I withdraw them." +
		"\nMy contacts need a new link from me."
}

func (a *App) useCalendar(ctx context.Context, url, token string) (Result, error) {
	err := a.changeSecrets(func(s *secrets) {
		if s.CalendarURL != url {
			*s = secrets{CalendarURL: url}
		}
		s.CalendarToken = token
	})
	if err == nil {
		err = a.Store.UpdatePerson(func(p *keystore.Person) error {
			p.Calendar = url
			return nil
		})
	}
	if err == nil {
		err = a.Store.UseHost(url)
	}
	if err != nil {
		return Result{}, err
	}
	a.requests.announce()
	_ = a.shareContacts(ctx) // Run tries again.
	return Result{Message: "Your calendar is at " + url + "."}, nil
}

// editCalendar changes the calendar's host file, unless it was changed elsewhere meanwhile.
func (a *App) editCalendar(ctx context.Context, edit func(*host.File)) error {
	desk, file, version, err := a.definition(ctx)
	if err != nil {
		return err
	}
	edit(file)
	_, err = desk.Redefine(ctx, deskapi.Definition{File: file, Version: version})
	return err
}

func (a *App) definition(ctx context.Context) (desk deskapi.Client, file *host.File, version string, err error) {
	if desk, err = a.Desk(); err != nil {
		return desk, nil, "", err
	}
	definition, err := desk.Definition(ctx)
	if err == nil && definition.File == nil {
		err = errors.New("your calendar did not give its settings")
	}
	return desk, definition.File, definition.Version, err
}

// CalendarSettings are what the key app lets the person change on their calendar.
type CalendarSettings struct {
	// Hours has a line for each day or range of days, as SetHours takes them.
	Hours string
	// Outside has "server/id" for each outside calendar that blocks time there.
	Outside []string
}

// CalendarSettings reads them from the calendar.
func (a *App) CalendarSettings(ctx context.Context) (settings CalendarSettings, err error) {
	_, file, _, err := a.definition(ctx)
	if err != nil {
		return settings, err
	}
	for _, days := range file.Hours {
		settings.Hours += days.Key + ": " + strings.Join(days.Value, ", ") + "\n"
	}
	for _, outside := range *outsideOf(file) {
		settings.Outside = append(settings.Outside, outside.Kept)
	}
	return settings, nil
}

// SetHours is the deed of changing when contacts may ask for the person's time.
// Each line is like "mon-fri: 09:00-12:00, 13:00-18:00".
func (a *App) SetHours(typed string) (*Deed, error) {
	var hours host.RangesFile
	text := "My contacts may ask for my time in these hours."
	for line := range strings.Lines(typed) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		at := strings.IndexAny(line, "0123456789")
		if at < 1 {
			return nil, fmt.Errorf("%q needs days and then hours, such as \"mon-fri: 09:00-17:00\"; leave out the days on which you are not free", line)
		}
		days := host.Entry[[]string]{Key: strings.Trim(line[:at], ": \t")}
		for span := range strings.SplitSeq(strings.TrimRight(line[at:], ",."), ",") {
			days.Value = append(days.Value, strings.TrimSpace(span))
		}
		hours, text = append(hours, days), text+"\n"+days.Key+": "+strings.Join(days.Value, ", ")
	}
	if hours == nil {
		text = "My contacts may ask for none of my time."
	}
	return a.changing("Change your hours", "Save", text, func(ctx context.Context, _ *keystore.Key) (Result, error) {
		return Result{Message: "Your hours are saved."}, a.editCalendar(ctx, func(file *host.File) { file.Hours = hours })
	})
}

// LetAssistantIn is the deed of making a token for the calendar's own tools, in
// place of the last one. The result's Paste is the token.
func (a *App) LetAssistantIn() (*Deed, error) {
	desk, err := a.Desk()
	if err != nil {
		return nil, err
	}
	const text = "An assistant may read my calendar, decline, cancel, block time and draft counters.\nIt cannot say yes for me.\nAny earlier token stops working."
	return a.changing("Let an assistant keep your calendar", "Approve", text, func(ctx context.Context, _ *keystore.Key) (Result, error) {
		if _, kept := a.unlocked(); kept.AssistantToken != "" {
			if err := desk.RevokeAssistantToken(ctx, kept.AssistantToken); err != nil {
				return Result{}, err
			}
		}
		token, err := desk.NewAssistantToken(ctx, "Assistant")
		if err != nil {
			return Result{}, err
		}
		return Result{Message: "Add " + token.Endpoint + " to your assistant as an MCP server, with this bearer token. It is shown only once.", Paste: token.Token},
			a.changeSecrets(func(s *secrets) { s.AssistantToken = token.ID })
	})
}
