package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Search asks for free times: on a day, or in a range, which is a week by default.
type Search struct {
	Choice
	Day, From, To string
	Limit         int
}

type slotsResult struct {
	Host    schcp.HostInfo   `json:"host"`
	Service schcp.Named      `json:"service"`
	From    time.Time        `json:"from"`
	To      time.Time        `json:"to"`
	Slots   []schcp.FreeSlot `json:"slots"`
}

type servicesResult struct {
	Host     schcp.HostInfo  `json:"host"`
	Services []schcp.Service `json:"services"`
}

// Slots lists free times or, if the host has several and none is chosen, its services.
func (t *Terminal) Slots(ctx context.Context, search Search) error {
	s := t.begin(ctx)
	host, err := s.Look(ctx, search.URL)
	if err != nil {
		return t.explain(ctx, err)
	}
	if search.Service == "" && host.Linked == "" && len(host.Services) != 1 {
		return t.result(servicesResult{host.Host, host.Services}, servicesText(host))
	}
	picked, err := s.Choose(ctx, host, search.Choice.Choice)
	if err != nil {
		return err
	}
	from, to, err := search.span(s.Now, host.Zone)
	if err != nil {
		return err
	}
	query := picked.Query(from, to)
	query.Limit = search.Limit
	slots, err := s.Slots(ctx, host, query)
	if errors.Is(err, guest.ErrNoMandate) {
		if s, err = t.beginWithMandate(ctx); err != nil {
			return err
		}
		slots, err = s.Slots(ctx, host, query)
	}
	if errors.Is(err, person.ErrNoKey) {
		return fmt.Errorf("%s shows this time only to its contacts, and you have no key in %s to be known by\nMake one with: pencil me", host.Host.Name, t.Dir)
	}
	if err != nil {
		return t.explain(ctx, err)
	}
	found := slotsResult{host.Host, schcp.Named{ID: picked.Service.ID, Name: picked.Name()}, query.From, query.To, slots}
	return t.result(found, found.text(host, picked, search.flags()))
}

func (s Search) span(now time.Time, zone *time.Location) (from, to time.Time, err error) {
	if s.Day != "" && (s.From != "" || s.To != "") {
		return from, to, errors.New("give a day, or --from and --to, but not both")
	}
	if from, to, err = when.Range(cmp.Or(s.Day, s.From), s.To, now, zone); s.Day != "" && err == nil {
		to = when.Period{From: from, To: from}.Onward().To
	}
	if err == nil && !to.After(now) {
		err = fmt.Errorf("that time has passed: it is %s", schcp.TimeWords(now.Truncate(time.Minute), zone.String()))
	}
	return from, to, err
}

func (r slotsResult) text(host *guest.Host, chosen guest.Chosen, flags string) string {
	const day, perLine = "Mon 2 Jan 2006", 10
	var text strings.Builder
	fmt.Fprintf(&text, "%s at %s (%s), in %s time\n", r.Service.Name, r.Host.Name, r.Host.ID, r.Host.Timezone)
	if price := host.PriceWords(chosen); price != "" {
		fmt.Fprintf(&text, "Price: %s\n", price)
	}
	if len(r.Slots) == 0 {
		fmt.Fprintf(&text, "Nothing is free from %s to %s. Look further with --from and --to.", r.From.Format(day), r.To.Add(-time.Second).Format(day))
		return text.String()
	}
	shown, onLine := "", 0
	for _, slot := range r.Slots {
		start := slot.Start.In(host.Zone)
		if date := start.Format(day); date != shown || onLine == perLine {
			label := date
			if date == shown {
				label = ""
			}
			fmt.Fprintf(&text, "\n%-15s", label)
			shown, onLine = date, 0
		}
		onLine++
		text.WriteString("  " + start.Format("15:04"))
		// The second of two such times can be typed only with its offset.
		if typed, err := when.Start(start.Format("2006-01-02 15:04"), start, host.Zone); err == nil && typed.Before(start.Truncate(time.Minute)) {
			text.WriteString(start.Format("-07:00"))
		}
		if !slot.OpenEnd && slot.End.Sub(slot.Start) != chosen.Length() && chosen.Length() < 24*time.Hour {
			text.WriteString(slot.End.In(host.Zone).Format(" (to 15:04)"))
		}
		if slot.SeatsLeft > 0 {
			fmt.Fprintf(&text, " (%d left)", slot.SeatsLeft)
		}
	}
	fmt.Fprintf(&text, "\n\nBook one with: pencil book %s %s %s%s", word(host.URL), word(r.Service.ID), r.Slots[0].Start.In(host.Zone).Format("2006-01-02 15:04"), flags)
	return text.String()
}

// flags repeats the choice for the command that books it.
func (c Choice) flags() (flags string) {
	if c.With != "" {
		flags += " --with " + word(c.With)
	}
	if c.Party != 0 {
		flags += fmt.Sprint(" --party ", c.Party)
	}
	if c.Duration != "" {
		flags += " --duration " + word(c.Duration)
	}
	for _, addon := range c.Addons {
		flags += " --addon " + word(addon)
	}
	return flags
}

// word quotes a host's text for a shell, since people paste the commands that are suggested.
func word(text string) string {
	if strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:/") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func servicesText(host *guest.Host) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s (%s) offers:\n\n", host.Host.Name, host.Host.ID)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, service := range host.Services {
		length := timeline.FormatDuration(service.Duration.Min)
		switch {
		case service.Duration.Open:
			length = "open-ended"
		case service.Duration.Min != service.Duration.Max:
			length += " to " + timeline.FormatDuration(service.Duration.Max)
		}
		price, with := host.PriceWords(guest.Chosen{Service: service}), ""
		if len(service.Resources) > 0 {
			with = "--with " + guest.Either(service.Resources)
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%s\n", service.ID, service.Name, length, price, with)
		for _, line := range menuLines(service) {
			fmt.Fprintf(table, "  \t\t\t\t%s\n", line)
		}
	}
	_ = table.Flush()
	fmt.Fprintf(&text, "\nSee the free times with: pencil slots %s SERVICE", word(host.URL))
	return text.String()
}

// menuLines say what a service's price and length depend on, and what its host asks.
func menuLines(service schcp.Service) (lines []string) {
	for _, resource := range service.Resources {
		if level := guest.LevelWords(service, resource.ID); level != "" {
			lines = append(lines, "with "+schcp.Quoted(resource.Name)+level)
		}
	}
	if lengths := guest.PartyWords(service); lengths != "" {
		lines = append(lines, "by --party: "+lengths)
	}
	for _, addon := range service.Addons {
		lines = append(lines, "--addon "+word(addon.ID)+" ("+schcp.Quoted(addon.Name)+")"+guest.AddonWords(addon))
	}
	for _, question := range service.Questions {
		lines = append(lines, "--reply "+word(question.ID)+"=… to "+questionWords(question))
	}
	return lines
}
