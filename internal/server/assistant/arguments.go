package assistant

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

// otherNames are what models call an argument instead. One counts only where the
// tool has no argument of that very name.
var otherNames = map[string][]string{
	"host":       {"url", "host_id", "host_url", "address", "business"},
	"hosts":      {"host"},
	"service":    {"service_id"},
	"services":   {"service"},
	"start":      {"time", "when", "new_start"},
	"when":       {"start", "time", "day", "asked_time"},
	"invitation": {"id", "invitation_id", "booking_id", "meeting_id"},
	"day":        {"date", "when"},
	"duration":   {"duration_minutes"},
	"people":     {"with", "members", "contacts"},
	"hold_id":    {"id", "booking_id"},
	"booking_id": {"id", "hold_id", "waitlist_id", "request_id", "batch_id"},
	"meeting_id": {"id"},
	"addons":     {"addon", "add_ons", "extras"},
	"replies":    {"answers"},
}

// loosely takes a number for a text, a text for a number or a truth, and one text for a list.
var loosely = json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFunc(func(value []byte, text *string) (err error) {
		*text, err = textOf(value)
		return err
	}),
	json.UnmarshalFunc(func(value []byte, n *int) error {
		text, err := textOf(value)
		if err == nil {
			*n, err = strconv.Atoi(text)
		}
		return err
	}),
	json.UnmarshalFunc(func(value []byte, truth *bool) (err error) {
		*truth, err = strconv.ParseBool(strings.Trim(string(value), `"`))
		return err
	}),
	json.UnmarshalFunc(func(value []byte, list *[]string) (err error) {
		if text, err := textOf(value); err != nil {
			err = json.Unmarshal(value, list)
			if err != nil {
				return err
			}
		} else if json.Unmarshal([]byte(text), list) != nil {
			*list = strings.Split(text, ",")
		}
		for i, item := range *list {
			(*list)[i] = strings.TrimSpace(item)
		}
		*list = slices.DeleteFunc(*list, func(item string) bool { return item == "" })
		return nil
	}),
	json.UnmarshalFunc(readReplies),
))

func textOf(value jsontext.Value) (text string, err error) {
	if value.Kind() == '0' {
		return string(value), nil
	}
	err = json.Unmarshal(value, &text)
	return strings.TrimSpace(text), err
}

// readArguments is forgiving of form, but never ignores an argument.
func readArguments[In any](arguments jsontext.Value) (in In, err error) {
	var given map[string]jsontext.Value
	if err := json.Unmarshal(arguments, &given); err != nil {
		return in, err
	}
	maps.DeleteFunc(given, func(_ string, value jsontext.Value) bool { return value.Kind() == 'n' || string(value) == `""` })
	fields := map[string]reflect.Value{}
	var names, required []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[In]()) {
		if name, options, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names, fields[name] = append(names, name), reflect.ValueOf(&in).Elem().FieldByIndex(field.Index)
			if options == "" {
				required = append(required, name)
			}
		}
	}
	usage := fmt.Sprintf("Call again. This tool takes: %s.", strings.Join(names, ", "))
	for _, name := range slices.Sorted(maps.Keys(given)) {
		field, known := fields[name]
		for _, meant := range names {
			if !known && given[meant] == nil && fields[meant].IsZero() && slices.Contains(otherNames[meant], name) {
				field, known = fields[meant], true
			}
		}
		if !known {
			return in, refuse(fmt.Sprintf("Nothing was done: this tool has no argument %q.", clip(name)), usage)
		}
		if json.Unmarshal(given[name], field.Addr().Interface(), loosely, json.RejectUnknownMembers(true)) != nil {
			return in, refuse(fmt.Sprintf("Nothing was done: %s cannot be %s.", name, clip(string(given[name]))), "Call again, with it as the tool's schema describes.")
		}
	}
	for _, name := range required {
		if field := fields[name]; field.IsZero() || field.Kind() == reflect.Slice && field.Len() == 0 {
			return in, refuse(fmt.Sprintf("Nothing was done: %s is missing.", name), usage)
		}
	}
	return in, nil
}

// ServiceArguments say what is wanted, and where.
type ServiceArguments struct {
	Host      string   `json:"host" jsonschema:"The business's name, web address or link to one service, or a contact's name."`
	Service   string   `json:"service,omitzero" jsonschema:"In the user's words, or its id. Needed unless there is only one."`
	With      string   `json:"with,omitzero" jsonschema:"Whom the user asked for. Leave out for anyone."`
	PartySize int      `json:"party_size,omitzero" jsonschema:"How many people, the user included."`
	Duration  string   `json:"duration,omitzero" jsonschema:"Like 45m or 2h. Only where the service's length is a range."`
	Addons    []string `json:"addons,omitzero" jsonschema:"Extras of that service that the user asked for, by name or id."`
	For       string   `json:"for,omitzero" jsonschema:"The name of whom it is for, if not the user, such as their child."`
}

// choose finds the host and what is meant there.
func (s *session) choose(ctx context.Context, in ServiceArguments) (*guest.Host, guest.Chosen, error) {
	host, err := s.look(ctx, in.Host)
	if err != nil {
		return nil, guest.Chosen{}, err
	}
	chosen, err := s.chooseAt(ctx, host, in)
	return host, chosen, err
}

func (s *session) chooseAt(ctx context.Context, host *guest.Host, in ServiceArguments) (guest.Chosen, error) {
	if anyone(in.With) {
		in.With = ""
	}
	return s.Choose(ctx, host, guest.Choice{Service: in.Service, With: in.With, Party: in.PartySize, Duration: withUnit(in.Duration), Addons: in.Addons})
}

func anyone(word string) bool {
	return slices.Contains([]string{"", "any", "anyone", "anybody", "anytime", "any time", "none"}, strings.ToLower(word))
}

// withUnit takes a bare number for minutes.
func withUnit(duration string) string {
	if _, err := strconv.Atoi(duration); err == nil {
		return duration + "m"
	}
	return duration
}

// PlaceArguments say where, for what does not happen at the host's.
type PlaceArguments struct {
	Place      string `json:"place,omitzero" jsonschema:"A place's name or address. Only where the service needs a place."`
	PostalCode string `json:"postal_code,omitzero" jsonschema:"Only for a service at the user's address."`
	Country    string `json:"country,omitzero" jsonschema:"Two letters, with postal_code."`
}

func (a PlaceArguments) place() schcp.Place {
	return guest.TypedPlace(a.Place, a.PostalCode, a.Country)
}

// RangeArguments say on which days.
type RangeArguments struct {
	Day  string `json:"day,omitzero" jsonschema:"The user's words, like friday after work or next week. Or give from and to."`
	From string `json:"from,omitzero" jsonschema:"First day or time, like 2027-03-05 or 2027-03-05 14:00."`
	To   string `json:"to,omitzero" jsonschema:"Last day (included) or time."`
}

// Daily is the same hours of each day.
type Daily struct {
	From string `json:"from,omitzero" jsonschema:"Earliest start, like 18:00."`
	To   string `json:"to,omitzero" jsonschema:"Starts must be before this. May be 24:00."`
}

// period reads what is still to come of a range. Dates and hours are on the host's clock, and words on the user's.
func (s *session) period(a RangeArguments, daily Daily, zone *time.Location) (p when.Period, err error) {
	now := s.Now.Truncate(time.Minute)
	if _, err := time.Parse(time.DateOnly, a.Day); err != nil && a.Day != "" && a.From+a.To == "" && daily == (Daily{}) {
		a.Day, zone = s.clockFor(a.Day, zone)
	}
	switch {
	case a.Day != "" && a.From+a.To != "":
		// A day, and hours on it.
		if p.Hours, err = when.ParseHours(a.From, a.To); err != nil {
			return p, refuse("Nothing was done: day cannot be given with dates in from and to.", "Call again with either day, or from and to.")
		}
		var day when.Period
		day, err = when.ParsePeriod(a.Day, now, zone)
		p.From, p.To, p.Weekdays = day.From, day.Onward().To, day.Weekdays
	case a.Day != "":
		p, err = when.ParsePeriod(a.Day, now, zone)
		p = p.Onward()
	default:
		p.From, p.To, err = when.Range(a.From, a.To, now, zone)
	}
	if err == nil && daily != (Daily{}) {
		p.Hours, err = when.ParseHours(daily.From, daily.To)
	}
	if err != nil {
		return p, err
	}
	return toCome(p, now)
}

func toCome(p when.Period, now time.Time) (when.Period, error) {
	if !p.To.After(now) {
		return p, &guest.PassedError{Time: p.From}
	}
	if p.From.Before(now) {
		p.From = now.In(p.From.Location())
	}
	return p, nil
}
