package tools

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/base/mcphttp"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// mostListed keeps an answer to what a model can use.
const mostListed = 100

func everyTool(site *ops.Site) []deskTool {
	return []deskTool{
		tool(site, role.Staff, mcphttp.Tool{Name: "agenda", Title: "The day's agenda", ReadOnly: true, Local: true,
			Description: "Lists the bookings, classes and time off of a day (today by default) or of several, or searches all bookings for a guest."}, agenda),
		tool(site, role.Staff, mcphttp.Tool{Name: "list_waiting", Title: "What waits", ReadOnly: true, Local: true,
			Description: "Lists the bookings and changes that wait for the host's answer, with their deadlines."}, listWaiting),
		tool(site, role.Staff, mcphttp.Tool{Name: "find_free_times", Title: "Free times", ReadOnly: true, Local: true,
			Description: "Lists the free starts of a service, or those to which a booking could move."}, findFree),
		tool(site, role.Staff, mcphttp.Tool{Name: "approve", Title: "Approve",
			Description: "Says yes to a booking or change that waits. It is refused on a person's calendar, where only they can, in their key app."}, approve),
		tool(site, role.Staff, mcphttp.Tool{Name: "decline", Title: "Decline", Destructive: true,
			Description: "Says no to a booking or change that waits. A no to a change leaves the booking as it was."}, decline),
		tool(site, role.Staff, mcphttp.Tool{Name: "counter", Title: "Offer another time or place", Destructive: true,
			Description: "Offers the guest another time or place for a booking, waiting or confirmed. A guest who waits for an answer, or who booked with a signature, must accept it; any other is moved at once. On a person's calendar it is only a draft for them to sign."}, counter),
		tool(site, role.Staff, mcphttp.Tool{Name: "cancel_booking", Title: "Cancel a booking", Destructive: true, Idempotent: true,
			Description: "Calls a booking off. The answer says whether the guest could be told."}, cancel),
		tool(site, role.Staff, mcphttp.Tool{Name: "book_for_guest", Title: "Book for a caller", Idempotent: true,
			Description: "Writes down a booking for someone who phoned or walked in. On a person's calendar it then waits for their signature."}, book),
		tool(site, role.Staff, mcphttp.Tool{Name: "correct_booking", Title: "Correct a booking", Destructive: true, Idempotent: true,
			Description: "Corrects a booking's name, e-mail address, phone number, notes or number of people. A new address is sent the booking, and its old link stops working."}, correct),
		tool(site, role.FrontDesk, mcphttp.Tool{Name: "find_client", Title: "Find a client", ReadOnly: true, Local: true,
			Description: "Looks a client up, with their usual service and staff, private notes, no-shows and latest bookings."}, findClient),
		tool(site, role.FrontDesk, mcphttp.Tool{Name: "update_client", Title: "Update a client", Idempotent: true, Local: true,
			Description: "Adds to a client's private notes, or changes their contact details."}, updateClient),
		tool(site, role.Staff, mcphttp.Tool{Name: "end_booking", Title: "End an open booking", Destructive: true,
			Description: "Ends an open-ended booking now, and frees the rest of its time."}, end),
		tool(site, role.Staff, mcphttp.Tool{Name: "mark_attendance", Title: "Mark attendance", Idempotent: true, Local: true,
			Description: "Marks a booking that has begun as completed or as a no-show."}, attend),
		tool(site, role.Staff, mcphttp.Tool{Name: "check_in", Title: "Check a guest in", Idempotent: true, Local: true,
			Description: "Records that a booking's guest has arrived, or takes that back."}, checkIn),
		tool(site, role.Staff, mcphttp.Tool{Name: "session_roster", Title: "A class's roster", ReadOnly: true, Local: true,
			Description: "Lists who is in one session of a class. To add a seat, use book_for_guest."}, showRoster),
		tool(site, role.FrontDesk, mcphttp.Tool{Name: "change_session", Title: "Move a class, or give it a substitute", Destructive: true,
			Description: "Gives one session of a class another time, teacher or room, for everyone in it. Guests who signed for other terms are asked."}, changeSession),
		tool(site, role.FrontDesk, mcphttp.Tool{Name: "cancel_session", Title: "Cancel a class", Destructive: true, Idempotent: true,
			Description: "Calls one session of a class off, with all its bookings. It is not sold again."}, cancelSession),
		tool(site, role.FrontDesk, mcphttp.Tool{Name: "restore_session", Title: "Restore a class", Idempotent: true,
			Description: "Puts a cancelled session on sale again. Its bookings stay cancelled."}, restoreSession),
		tool(site, role.Manager, mcphttp.Tool{Name: "numbers", Title: "The numbers", ReadOnly: true, Local: true,
			Description: "Counts a period's bookings, no-shows and late cancellations: in all, over time, for each person and by door. Says how full each person was."}, showNumbers),
		tool(site, role.Staff, mcphttp.Tool{Name: "change_several", Title: "Approve, cancel or hand over several", Destructive: true, Idempotent: true,
			Description: "Approves, cancels or hands to a colleague several bookings or classes, reports on each, and says whom to phone. Call it with preview first."}, changeSeveral),
		tool(site, role.FrontDesk, mcphttp.Tool{Name: "cover_absence", Title: "Someone is ill or away", Destructive: true, Idempotent: true,
			Description: "Blocks the time of someone who is away, hands over or cancels their bookings and classes in it, and says whom to phone. Call it with preview first."}, coverAbsence),
		tool(site, role.Staff, mcphttp.Tool{Name: "block_time", Title: "Block time", Idempotent: true, Local: true,
			Description: "Takes time off, so that nobody can book it. It cancels nothing, and lists the bookings that lie under it."}, block),
		tool(site, role.Staff, mcphttp.Tool{Name: "unblock_time", Title: "Remove time off", Destructive: true,
			Description: "Removes time off, so that it can be booked again."}, unblock),
	}
}

type agendaInput struct {
	Day     deskapi.Time `json:"day,omitzero" jsonschema:"such as today, fri or 2027-01-08"`
	LastDay deskapi.Time `json:"last_day,omitzero" jsonschema:"to list several days"`
	Search  string       `json:"search,omitzero" jsonschema:"words of a guest's name, an e-mail address or a phone number, or a booking's id"`
}

func agenda(ctx context.Context, d desk, in agendaInput) (answer, error) {
	if in.Search == "" {
		in.Day = cmp.Or(in.Day, "today")
	}
	from, to, err := d.Days(in.Day, in.LastDay)
	if err != nil {
		return answer{}, err
	}
	found, err := d.Bookings(ctx, deskapi.Query{From: deskapi.At(from), To: deskapi.At(to), Search: in.Search, Limit: mostListed})
	if err != nil {
		return answer{}, err
	}
	about := d.About()
	out := answer{Host: about.Name + ", a " + string(about.Kind), Services: menu(about.Services), Resources: about.Resources, Bookings: d.summaries(found.Bookings)}
	if !from.IsZero() {
		out.Covers = d.span(from, to)
	}
	if in.Search != "" {
		if found.Cursor != "" {
			out.Next = "There are earlier ones too. Ask again with the last one's day as last_day, or search for more."
		}
		return out, nil
	}
	if found.Cursor != "" {
		out.Next = "There are more. Ask again with a day and time after the last one listed, or search."
	}
	until := model.Earliest(to, from.AddDate(0, 0, engine.MaxRangeDays))
	classes, err := d.Sessions(ctx, deskapi.At(from), deskapi.At(until))
	if err != nil {
		return answer{}, err
	}
	if out.Sessions = d.sessions(classes); len(classes) > mostListed || len(classes) > 0 && until.Before(to) {
		out.Next = cmp.Or(out.Next, "There may be later classes. Ask again from the day of the last one listed.")
	}
	all, err := d.TimeOff(ctx, from, to)
	for _, off := range all {
		out.TimeOff = append(out.TimeOff, d.timeOff(off))
	}
	return out, err
}

func listWaiting(ctx context.Context, d desk, _ struct{}) (answer, error) {
	found, err := d.Bookings(ctx, deskapi.Query{Waiting: true, Limit: mostListed})
	out := answer{Bookings: d.summaries(found.Bookings), Next: "Ask the owner whether to approve, decline or counter each."}
	switch {
	case len(found.Bookings) == 0:
		out.Next = "Nothing waits."
	case d.person():
		out.Next = "The owner says yes in their key app. On their word you can decline, or draft a counter."
	}
	if err != nil {
		return out, err
	}
	stopped, err := d.StoppedSessions(ctx)
	if out.Sessions = d.sessions(stopped); len(stopped) > 0 {
		out.Next = strings.Replace(out.Next, "Nothing", "No booking", 1) + " These classes cannot be sold. Ask the owner whether to change or cancel each."
	}
	return out, err
}

type findInput struct {
	Service     string       `json:"service,omitzero" jsonschema:"a service's id, from agenda"`
	BookingID   string       `json:"booking_id,omitzero" jsonschema:"instead of service: the booking to be moved"`
	From        deskapi.Time `json:"from,omitzero" jsonschema:"a day or a time; now by default"`
	To          deskapi.Time `json:"to,omitzero" jsonschema:"a week later by default"`
	Resource    string       `json:"resource,omitzero" jsonschema:"a resource's id, from agenda"`
	AnyResource bool         `json:"any_resource,omitzero" jsonschema:"with booking_id: also the times at which only other staff are free"`
	PartySize   int          `json:"party_size,omitzero" jsonschema:"with service: how many people"`
	Addons      *[]string    `json:"addons,omitzero" jsonschema:"ids from agenda"`
}

func findFree(ctx context.Context, d desk, in findInput) (answer, error) {
	if in.Service == "" && in.BookingID == "" {
		return answer{}, booking.Invalid("service", "give a service, or the booking_id of one to be moved")
	}
	slots, err := d.Slots(ctx, deskapi.SlotQuery{
		Service: in.Service, From: in.From, To: in.To, Resource: in.Resource, PartySize: in.PartySize, Moving: in.BookingID, AnyResource: &in.AnyResource,
		Addons: in.Addons,
	})
	out := answer{Free: []free{}}
	for _, slot := range slots[:min(len(slots), mostListed)] {
		out.Free = append(out.Free, free{slot.Words(d.Host.Timezone), deskapi.At(slot.Start)})
	}
	if len(slots) > mostListed {
		out.Next = "There are later ones too. Ask again from the last one listed."
	}
	return out, err
}

// Target names the booking that a tool changes.
type Target struct {
	BookingID string `json:"booking_id"`
	Revision  int    `json:"revision,omitzero" jsonschema:"as you last read it; the call is refused if the booking has changed since"`
}

func (t Target) seen() deskapi.Seen { return deskapi.Seen{Revision: t.Revision} }

type wordsInput struct {
	Target
	Message string `json:"message,omitzero" jsonschema:"the owner's words for the guest"`
}

func approve(ctx context.Context, d desk, in wordsInput) (answer, error) {
	return d.changed(d.Approve(ctx, in.BookingID, deskapi.Approval{Seen: in.seen(), Message: typing.Text(in.Message)}))
}

func decline(ctx context.Context, d desk, in wordsInput) (answer, error) {
	return d.changed(d.Decline(ctx, in.BookingID, deskapi.Words{Seen: in.seen(), Message: typing.Text(in.Message)}))
}

type cancelInput struct {
	Target
	Message string `json:"message,omitzero" jsonschema:"the owner's words for the guest"`
	Onward  bool   `json:"onward,omitzero" jsonschema:"also the later dates of its repeat"`
}

func cancel(ctx context.Context, d desk, in cancelInput) (answer, error) {
	words := deskapi.Words{Seen: in.seen(), Message: typing.Text(in.Message)}
	return d.changed(d.Cancel(ctx, in.BookingID, deskapi.Cancellation{Words: words, Onward: in.Onward}))
}

func end(ctx context.Context, d desk, in Target) (answer, error) {
	return d.changed(d.End(ctx, in.BookingID, in.seen()))
}

// Terms are when, where and with whom.
type Terms struct {
	End          deskapi.Time `json:"end,omitzero" jsonschema:"only for another length than the usual"`
	Resource     string       `json:"resource,omitzero" jsonschema:"a resource's id, from agenda"`
	Place        *schcp.Place `json:"place,omitzero" jsonschema:"only for a service that happens away from the host"`
	OutsideHours bool         `json:"outside_hours,omitzero" jsonschema:"allow a time outside the opening hours, if the owner said so"`
	Price        string       `json:"price,omitzero" jsonschema:"only for another price than the menu's, such as 45.00: for the whole party, before fees"`
	Addons       *[]string    `json:"addons,omitzero" jsonschema:"the ids of all the add-ons that it is to have, from agenda"`
}

type counterInput struct {
	Target
	Start deskapi.Time `json:"start,omitzero" jsonschema:"the new day and time, or a time on the same day; leave it out to keep the time"`
	Terms
	AnyResource      bool   `json:"any_resource,omitzero" jsonschema:"let other staff take over if the booking's own are not free; only if the owner said so"`
	GuestAgreed      bool   `json:"guest_agreed,omitzero" jsonschema:"only if the owner says that the guest has said yes to them: moves the booking at once, to the open offer if no terms are given"`
	Message          string `json:"message,omitzero" jsonschema:"the owner's words for the guest"`
	Onward           bool   `json:"onward,omitzero" jsonschema:"also the later dates of its repeat"`
	AcceptDifference bool   `json:"accept_difference,omitzero" jsonschema:"only once the owner has agreed to the other price or length that an answer named"`
}

func counter(ctx context.Context, d desk, in counterInput) (answer, error) {
	proposal := deskapi.Proposal{
		Seen: in.seen(), Start: in.Start, End: in.End, Resource: in.Resource, Place: in.Place, OutsideHours: in.OutsideHours,
		Addons: in.Addons, Price: in.Price, Onward: in.Onward, AnyResource: &in.AnyResource, GuestAgreed: in.GuestAgreed, Message: typing.Text(in.Message),
	}
	// A refusal is Propose's to give.
	if to, err := d.Preview(ctx, in.BookingID, proposal); err == nil && to.Difference != "" && !d.expectsDifference(in, to) {
		return d.previewed(to, "Nothing is changed yet. Tell the owner the difference, and on their word call again with accept_difference."), nil
	}
	return d.changed(d.Propose(ctx, in.BookingID, proposal))
}

// expectsDifference reports whether a call accepts one, names the price, or gives an end to a service whose length is chosen.
func (d desk) expectsDifference(in counterInput, to deskapi.Preview) bool {
	return in.AcceptDifference || in.Price != "" || in.End != "" && d.Host.Service(to.Service.ID).Length.Variable()
}

// Request names a call that makes something.
type Request struct {
	RequestID string `json:"request_id" jsonschema:"a random text of your own: the same when you retry this call, and new for any other"`
}

// once has the desk make only one thing for a request, however often it comes.
func (d desk) once(request Request, in any) error {
	if request.RequestID == "" {
		return booking.Invalid("request_id", "request_id must not be empty")
	}
	sent, err := json.Marshal(in)
	d.Records = d.Records.Once("tool\n"+request.RequestID, sent)
	return err
}

type bookInput struct {
	Request
	Service string       `json:"service,omitzero" jsonschema:"a service's id, from agenda; needed unless usual is set"`
	Start   deskapi.Time `json:"start" jsonschema:"the day and time, or now for a walk-in"`
	Terms
	Guest     schcp.Guest       `json:"guest,omitzero" jsonschema:"needed unless client_id is given"`
	ClientID  string            `json:"client_id,omitzero" jsonschema:"from find_client"`
	Usual     bool              `json:"usual,omitzero" jsonschema:"with client_id: their usual service, staff, add-ons and party, where those are left out"`
	PartySize int               `json:"party_size,omitzero"`
	Notes     string            `json:"notes,omitzero"`
	For       string            `json:"for,omitzero" jsonschema:"whom it is for, if not the guest, such as their child"`
	Replies   map[string]string `json:"replies,omitzero" jsonschema:"the guest's replies, by the ids of the service's questions"`
	Repeat    *deskapi.Repeat   `json:"repeat,omitzero"`
}

func book(ctx context.Context, d desk, in bookInput) (answer, error) {
	if err := d.once(in.Request, in); err != nil {
		return answer{}, err
	}
	guest, err := typing.Guest(in.Guest, d.Host.Home())
	if err != nil {
		return answer{}, err
	}
	ask := deskapi.NewBooking{
		Service: in.Service, Start: in.Start, End: in.End, Resource: in.Resource, Place: in.Place, OutsideHours: in.OutsideHours,
		Guest: guest, PartySize: in.PartySize, Notes: typing.Text(in.Notes), For: typing.Line(in.For), Replies: in.Replies, Price: in.Price, Repeat: in.Repeat,
		ClientID: in.ClientID, Usual: in.Usual,
	}
	if in.Addons != nil {
		ask.Addons = *in.Addons
	}
	b, err := d.Book(ctx, ask)
	if refusal, ok := errors.AsType[*schcp.Refusal](err); ok && refusal.Code == schcp.CodeSlotUnavailable && in.Repeat != nil {
		if plan, err := d.PreviewBooking(ctx, ask); err == nil {
			return d.previewed(plan, "Nothing is booked, since some dates are not free. On the owner's word, call again with their starts in repeat.skip."), nil
		}
	}
	return d.changed(b, err)
}

type attendInput struct {
	Target
	Status schcp.Status `json:"status" jsonschema:"completed or no_show"`
	Undo   bool         `json:"undo,omitzero" jsonschema:"with no_show: takes that back"`
}

func attend(ctx context.Context, d desk, in attendInput) (answer, error) {
	return d.changed(d.Attend(ctx, in.BookingID, deskapi.Attendance{Seen: in.seen(), Status: in.Status, Undo: in.Undo}))
}

type blockInput struct {
	Request
	Start     deskapi.Time `json:"start" jsonschema:"a time, or a day to block all of it"`
	End       deskapi.Time `json:"end,omitzero" jsonschema:"a time, or the last day"`
	Resources []string     `json:"resources,omitzero" jsonschema:"ids from agenda; leave it out to block everything"`
	Label     string       `json:"label,omitzero" jsonschema:"a note that guests never see"`
}

func block(ctx context.Context, d desk, in blockInput) (answer, error) {
	if err := d.once(in.Request, in); err != nil {
		return answer{}, err
	}
	off, err := d.Block(ctx, deskapi.NewTimeOff{Start: in.Start, End: in.End, Resources: in.Resources, Label: typing.Line(in.Label)})
	if err != nil {
		return answer{}, err
	}
	return d.blocked(off), nil
}

type unblockInput struct {
	ID string `json:"time_off_id" jsonschema:"from agenda"`
}

func unblock(ctx context.Context, d desk, in unblockInput) (answer, error) {
	return answer{Next: "Done. That time can be booked again."}, d.Records.Unblock(ctx, in.ID)
}
