package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/internal/text/words"
	"github.com/pencil-scheduling/pencil/schcp"
)

type bookArguments struct {
	ServiceArguments
	When   string    `json:"when" jsonschema:"The user's words, with am or pm: friday 3pm. For a loose wish (friday after work, saturday morning, earliest next week) it takes the first free time that suits. Or a start from a result."`
	Repeat string    `json:"repeat,omitzero" jsonschema:"Like every other week for 2 months, or weekly 4 times. At most 10 in all."`
	Also   []another `json:"also,omitzero" jsonschema:"More bookings under the same approval. What one leaves out is as for the first."`
	ExtraArguments
	PlaceArguments
	MaxPrice   string `json:"max_price,omitzero" jsonschema:"For one booking, if the user named a price: 50."`
	InsteadOf  string `json:"instead_of,omitzero" jsonschema:"The hold_id or batch_id of a request that the user has not approved, and that this replaces."`
	EvenIfBusy bool   `json:"even_if_busy,omitzero" jsonschema:"May choose a time when the user is busy."`
	Copies     int    `json:"copies,omitzero" jsonschema:"2 for a second booking of the same service at the same time."`
}

type another struct {
	Host    string            `json:"host,omitzero"`
	Service string            `json:"service,omitzero"`
	With    string            `json:"with,omitzero"`
	When    string            `json:"when,omitzero" jsonschema:"Leave out for right after the one before or, for another person in a class, the same time."`
	For     string            `json:"for,omitzero"`
	Addons  []string          `json:"addons,omitzero"`
	Replies map[string]string `json:"replies,omitzero"`
}

// longestGap is how long after one booking the next may begin, and still be right after it.
const longestGap = 30 * time.Minute

// A wish is one booking as the user asked for it.
type wish struct {
	vacancy
	// typed are their words for the time. Without any, it follows the wish before.
	typed string
	// joins says that it does not follow the wish before, but is another seat in its class.
	joins bool
	// repeats marks a later date of another wish.
	repeats bool
	start   time.Time
	// length is its slot's own, once that is known.
	length  time.Duration
	intake  guest.Intake
	remarks []string
	// alsoFree are other times that the words left open.
	alsoFree []string
}

func (w wish) end() time.Time {
	return w.start.Add(cmp.Or(w.length, w.chosen.Length()))
}

func (w *wish) take(slot schcp.Slot, zone *time.Location) {
	w.start, w.length = slot.Start.In(zone), 0
	if !slot.End.IsZero() {
		w.length = slot.End.Sub(slot.Start)
	}
}

// mayFollow reports whether a wish with no time of its own may start then, after the one before.
func (w wish) mayFollow(before wish, start time.Time) bool {
	if w.joins {
		return start.Equal(before.start)
	}
	return !start.Before(before.end()) && start.Sub(before.end()) <= longestGap
}

// meets reports whether an errand holds a time that the wish could take.
func (w wish) meets(e *guest.Errand) bool {
	held, length := e.Offer.Terms.Slot, w.end().Sub(w.start)
	if !w.period.IsInstant() {
		return e.Host == w.host.URL && w.period.Contains(held.Start)
	}
	return e.Host == w.host.URL && held.Start.Before(w.period.From.Add(length+longestGap)) && w.period.From.Before(agent.EndOf(held).Add(longestGap))
}

func (s *session) book(ctx context.Context, in bookArguments) (*report, error) {
	extras, err := s.extrasOf(in.ExtraArguments)
	if err := cmp.Or(s.MayHold(), err); err != nil {
		return nil, err
	}
	first, repeat, err := when.CutRepeat(sentences(in.When, in.Repeat))
	if err != nil {
		return nil, err
	}
	if in.Repeat != "" && repeat == (when.Repeat{}) {
		return nil, fmt.Errorf(`cannot read repeat %q: write it like "every other week for 2 months"`, clip(in.Repeat))
	}
	wishes, err := s.wishesOf(ctx, in, first)
	if err != nil {
		return nil, err
	}
	replaced, err := s.replaced(ctx, in.InsteadOf)
	if err != nil {
		return nil, err
	}
	// The old time is kept until the new one is held, unless it would be in its way.
	inTheWay := slices.ContainsFunc(replaced, func(e *guest.Errand) bool {
		return slices.ContainsFunc(wishes, func(w wish) bool { return w.meets(e) })
	})
	if inTheWay || len(replaced) > 1 {
		if err := s.giveUp(ctx, replaced); err != nil {
			return nil, err
		}
		replaced = nil
	}
	if err := s.chooseStarts(ctx, wishes, in.Copies); err != nil {
		return nil, err
	}
	wishes, held, err := s.holdAll(ctx, wishes, repeat, in)
	if err != nil {
		return nil, err
	}
	if err := s.giveUp(ctx, replaced); err != nil {
		return nil, err
	}
	return s.confirmAll(ctx, wishes, held, extras, in.MaxPrice)
}

// wishesOf reads what is asked for, and holds nothing.
func (s *session) wishesOf(ctx context.Context, in bookArguments, first string) (wishes []wish, err error) {
	if len(in.Also) >= guest.MostAtOnce {
		return nil, fmt.Errorf("up to %d times can be booked at once", guest.MostAtOnce)
	}
	lead := another{Host: in.Host, Service: in.Service, With: in.With, When: cmp.Or(first, "earliest"), For: in.For, Addons: in.Addons, Replies: in.Replies}
	for i, part := range append([]another{lead}, in.Also...) {
		w := wish{typed: part.When, vacancy: vacancy{evenIfBusy: in.EvenIfBusy}}
		if part.Host == "" {
			w.host = wishes[0].host
		} else if w.host, err = s.look(ctx, part.Host); err != nil {
			return nil, err
		}
		if err := s.readChoice(ctx, &w, in, part, i == 0); err != nil {
			return nil, err
		}
		// The same person does the next service too, if they can.
		if i > 0 && part.With == "" && w.host.URL == wishes[0].host.URL && slices.ContainsFunc(w.chosen.Service.Resources, func(r schcp.Named) bool { return r.ID == wishes[0].chosen.Resource }) {
			w.chosen.Resource = wishes[0].chosen.Resource
		}
		if i > 0 && w.typed == "" && w.chosen.Service.Seats > 1 {
			before := wishes[i-1]
			w.joins = before.host.URL == w.host.URL && before.chosen.Service.ID == w.chosen.Service.ID && !person.SameName(before.intake.For, w.intake.For)
		}
		if w.typed != "" {
			text, zone := s.clockFor(w.typed, w.host.Zone)
			if i > 0 && wishes[i-1].typed != "" {
				w.period, err = when.PeriodInstead(text, s.Now, wishes[i-1].period.From.In(zone))
			} else {
				w.period, err = when.ParsePeriod(text, s.Now, zone)
			}
			if err != nil {
				return nil, err
			}
		}
		wishes = append(wishes, w)
	}
	return wishes, nil
}

// readChoice gives a wish all but its time. One person's replies are never taken for another's.
func (s *session) readChoice(ctx context.Context, w *wish, in bookArguments, part another, isFirst bool) (err error) {
	choice := ServiceArguments{Service: cmp.Or(part.Service, in.Service), With: part.With, PartySize: in.PartySize, Addons: part.Addons}
	typed := guest.Intake{For: cmp.Or(part.For, in.For), Replies: part.Replies}
	if isFirst || part.Service == "" {
		choice.Duration = in.Duration
		if choice.Addons == nil {
			choice.Addons = in.Addons
		}
		if typed.Replies == nil && person.SameName(typed.For, in.For) {
			typed.Replies = in.Replies
		}
	}
	asked := choice.Service
	if err := s.LookFor(ctx, w.host, asked); err != nil {
		return err
	}
	// A host with one service can mean no other. The remark below then has the user asked.
	if len(w.host.Services) == 1 {
		choice.Service = ""
	}
	w.chosen, err = s.chooseAt(ctx, w.host, choice)
	if err := cmp.Or(err, in.checkAt(w.host)); err != nil {
		return err
	}
	service := w.chosen.Service
	if asked != "" && asked != service.ID && words.Names(asked, []string{service.Name}) == nil {
		w.remarks = append(w.remarks, fmt.Sprintf("Service: %q was taken for %s.", clip(asked), schcp.Quoted(service.Name)))
	}
	if w.intake, err = s.ReadIntake(typed, service.Questions); err != nil {
		return err
	}
	w.moving = s.Alongside(ctx, w.host.URL, w.intake.For)
	err = guest.CheckAnswered(service.Name, service.Questions, w.intake.Replies)
	if err != nil && !isFirst {
		return s.explain(err).after("The entry of also for " + schcp.Quoted(service.Name) + " needs replies of its own.")
	}
	return err
}

// replaced returns the errands that instead_of names, if they are still open.
func (s *session) replaced(ctx context.Context, id string) ([]*guest.Errand, error) {
	if id == "" {
		return nil, nil
	}
	if err := s.AdvanceAll(ctx); err != nil {
		return nil, err
	}
	errands, err := s.Errands(ctx, func(e guest.Summary) bool { return e.Kind == guest.KindBook && (e.ID == id || e.Batch == id) })
	if len(errands) == 0 || slices.ContainsFunc(errands, isSent) {
		return nil, cmp.Or[error](err, errNotReplaceable())
	}
	return slices.DeleteFunc(errands, func(e *guest.Errand) bool { return !e.Open() }), nil
}

func isSent(e *guest.Errand) bool { return e.Stage == guest.StageSending || e.BookingID != "" }

func errNotReplaceable() error {
	return refuse("Nothing new was asked for: instead_of is not a request that waits for the user. They may have approved it.", "To move a booking, call change_booking.")
}

func (s *session) giveUp(ctx context.Context, errands []*guest.Errand) error {
	for _, e := range errands {
		if err := s.Drop(ctx, e); err != nil {
			return err
		}
		if isSent(e) {
			return errNotReplaceable()
		}
		s.note("The earlier request was given up, and its link no longer works.")
	}
	return nil
}

// holdAll holds the wishes and their repeats, all or none. One that is to follow
// another waits for the host's next start, if the time between them is too short.
func (s *session) holdAll(ctx context.Context, once []wish, repeat when.Repeat, in bookArguments) ([]wish, []guest.Held, error) {
	for tries := len(once); ; tries-- {
		wishes, err := repeated(once, repeat)
		if err != nil {
			return nil, nil, err
		}
		orders := make([]guest.Order, len(wishes))
		for i, w := range wishes {
			orders[i] = guest.Order{Host: w.host, Ask: w.chosen.Hold(w.start.In(w.host.Zone), in.place()), Intake: w.intake, Copies: in.Copies}
		}
		held, err := s.HoldAll(ctx, orders)
		part, failed := errors.AsType[*guest.PartError](err)
		if !failed {
			return wishes, held, err
		}
		if tries == 0 || part.Index >= len(once) || !postpone(once, part) {
			return nil, nil, s.explainPart(ctx, wishes, part)
		}
	}
}

// postpone moves a refused wish that follows another to the host's next start, and those after it with it.
func postpone(wishes []wish, part *guest.PartError) bool {
	refused, ok := errors.AsType[*guest.HostError](part.Err)
	if !ok || wishes[part.Index].typed != "" || wishes[part.Index].joins {
		return false
	}
	for _, slot := range refused.Refusal.Alternatives {
		delay := slot.Start.Sub(wishes[part.Index].start)
		if delay <= 0 || slot.Start.Sub(wishes[part.Index-1].end()) > longestGap {
			continue
		}
		for i := part.Index; i < len(wishes) && wishes[i].typed == ""; i++ {
			wishes[i].start = wishes[i].start.Add(delay)
		}
		return true
	}
	return false
}

// repeated keeps each wish's time on its host's clock, as a standing appointment does.
func repeated(once []wish, repeat when.Repeat) ([]wish, error) {
	wishes := slices.Clone(once)
	for _, w := range once {
		starts, err := repeat.Starts(w.start.In(w.host.Zone), guest.MostAtOnce)
		if err != nil {
			return nil, err
		}
		for _, start := range starts[1:] {
			wishes = append(wishes, wish{vacancy: w.vacancy, typed: w.typed, start: start, length: w.length, intake: w.intake, repeats: true})
		}
	}
	return wishes, nil
}

// explainPart says which of several times was refused, and which of the others are free.
func (s *session) explainPart(ctx context.Context, wishes []wish, part *guest.PartError) error {
	refused := wishes[part.Index]
	if both := s.bothReadings(refused.typed, refused.period, refused.start, refused.host.Zone); both != "" {
		s.note("%s", both)
	}
	refusal, _ := errors.AsType[*schcp.Refusal](part.Err)
	if refusal == nil || refusal.Code != schcp.CodeSlotUnavailable {
		return part.Err
	}
	failed := s.explain(part.Err)
	failed.Status = map[schcp.Reason]string{schcp.ReasonTaken: "taken", schcp.ReasonClosed: statusClosed}[refusal.Reason]
	nearby := func(slot schcp.FreeSlot) bool { return slot.Start.Sub(refused.start).Abs() < longestGap }
	if failed.Status == statusClosed && slices.ContainsFunc(refusal.Alternatives, nearby) {
		failed.Status, failed.What = "not_offered", "The business does not offer that very start."
	}
	// Whoever has the time may be the user. If that cannot be told, the refusal stands as it is.
	clashes, _ := s.Person.Clashes(ctx, schcp.Slot{Start: refused.start, End: refused.end()}, nil)
	if i := slices.IndexFunc(clashes, func(c person.Clash) bool { return c.Title != "" }); i >= 0 {
		s.note("The user already has %s on %s.", schcp.Quoted(clashes[i].Title), clashes[i].Slot.Words(s.zone.String()))
	}
	if len(failed.Nearest) == 0 {
		day := refused.vacancy
		day.period = when.Period{From: refused.start, To: refused.start, Around: refused.period.Around}.Onward()
		failed.Nearest = s.shortageOf(ctx, day, new(freeTimes)).nearest
	}
	notFree := schcp.Quoted(refused.chosen.Service.Name) + " on " + instantWords(refused.start) + "."
	if len(wishes) == 1 {
		return failed.after("Nothing is held for " + notFree)
	}
	for i, w := range wishes {
		if i == part.Index {
			continue
		}
		if slot, _ := s.SlotAt(ctx, w.host, w.chosen, w.start); slot != nil {
			failed.AsAsked = append(failed.AsAsked, w.start.Format(time.RFC3339))
		} else {
			failed.What += " Not free either: " + instantWords(w.start) + "."
		}
	}
	failed.Next = "Tell the user which is not free, and offer nearest_free or leaving it out. Then call book with the starts that they want, in when and also, and no repeat."
	return failed.after("NONE of these is held, because of " + notFree)
}

// confirmAll puts what was held before the user. What differs from their wish is never booked unasked.
func (s *session) confirmAll(ctx context.Context, wishes []wish, held []guest.Held, extras guest.Extras, maxPrice string) (*report, error) {
	var errands []*guest.Errand
	for i, h := range held {
		e := h.Errand
		if e == nil && len(held) > 1 {
			s.note("The user has the booking on %s already.", instantWords(wishes[i].start))
		}
		if e == nil {
			s.noteUnlike(h)
			continue
		}
		errands = append(errands, e)
		if e.Stage != guest.StageHeld {
			continue
		}
		if first := errands[0].Offer.Terms; wishes[i].repeats && first.Service.ID == e.Offer.Terms.Service.ID && first.Resource != e.Offer.Terms.Resource {
			wishes[i].remarks = []string{"Person: the dates are NOT all with the same one. For that, name someone, and give instead_of."}
		}
		if err := s.Annotate(ctx, e, slices.Concat(wishes[i].remarks, priceDifferences(maxPrice, e.Offer.Terms.Total))); err != nil {
			return nil, err
		}
		s.AlwaysAsk = s.AlwaysAsk || len(e.Remarks) > 0
	}
	if len(errands) == 0 {
		return s.reportAlready(ctx, held[0].Already)
	}
	if err := s.ConfirmAll(ctx, errands, extras); err != nil {
		return nil, err
	}
	out, err := s.reportErrands(ctx, errands)
	if err == nil && out.Status == statusForUser && wishes[0].alsoFree != nil {
		out.AlsoFree = wishes[0].alsoFree
		out.Next += " If they prefer a time in also_free, call book with instead_of."
	}
	return out, err
}
