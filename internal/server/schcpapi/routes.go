package schcpapi

import (
	"net/http"
	"reflect"
	"strconv"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/engine/waitlist"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// route is one signed operation under the endpoint.
type route struct {
	// Name is its operationId.
	Name, Method, Path string
	// Status is that of a success.
	Status int
	// In and Out are the messages that it reads and writes.
	In, Out reflect.Type
	serve   func(*call, *engine.Guest) (any, error)
}

// on decodes an operation's body for it. An empty body is an empty object.
func on[In, Out any](name, method, path string, status int, serve func(*call, *engine.Guest, *In) (Out, error)) route {
	return route{name, method, path, status, reflect.TypeFor[In](), reflect.TypeFor[Out](), func(c *call, guest *engine.Guest) (any, error) {
		in := new(In)
		if err := c.decode(in); err != nil {
			return nil, err
		}
		out, err := serve(c, guest, in)
		return &out, err
	}}
}

func (c *call) decode(message any) error {
	if len(c.body) == 0 {
		return schcp.Decode([]byte("{}"), message)
	}
	return schcp.Decode(c.body, message)
}

// availabilityRoute has a handler of its own, since it need not be signed.
var availabilityRoute = route{
	Name: "findSlots", Method: "POST", Path: "/availability", Status: http.StatusOK,
	In: reflect.TypeFor[schcp.AvailabilityRequest](), Out: reflect.TypeFor[schcp.AvailabilityResponse](),
}

var routes = []route{
	on("createHold", "POST", "/holds", http.StatusCreated, hold),
	on("getHold", "GET", "/holds/{id}", http.StatusOK, getHold),
	on("releaseHold", "DELETE", "/holds/{id}", http.StatusOK, release),
	on("confirmBooking", "POST", "/bookings", http.StatusCreated, confirm),
	on("listBookings", "GET", "/bookings", http.StatusOK, listBookings),
	on("getBooking", "GET", "/bookings/{id}", http.StatusOK, getBooking),
	on("cancelBooking", "POST", "/bookings/{id}/cancel", http.StatusOK, cancel),
	on("reconfirmBooking", "POST", "/bookings/{id}/reconfirm", http.StatusOK, reconfirm),
	on("offerChange", "POST", "/bookings/{id}/change-offers", http.StatusCreated, offerChange),
	on("answerProposal", "POST", "/bookings/{id}/proposals/{proposal}", http.StatusOK, answerProposal),
	on("answerAsParticipant", "POST", "/bookings/{id}/participants/answer", http.StatusOK, answerAsParticipant),
	on("commitMeeting", "POST", "/bookings/{id}/commit", http.StatusOK, commit),
	on("reviseMeeting", "POST", "/bookings/{id}/meeting", http.StatusOK, revise),
	on("withdrawRevision", "POST", "/bookings/{id}/meeting/withdraw", http.StatusOK, withdraw),
	on("joinWaitlist", "POST", "/waitlist", http.StatusCreated, join),
	on("getWaitlistEntry", "GET", "/waitlist/{id}", http.StatusOK, getEntry),
	on("leaveWaitlist", "DELETE", "/waitlist/{id}", http.StatusOK, leave),
	on("revoke", "POST", "/revocations", http.StatusOK, revoke),
}

func (d *Door) serve(w http.ResponseWriter, r *http.Request, route route) error {
	c := d.anonymous(r)
	if err := d.authenticate(&c, d.engine.Now()); err != nil {
		return err
	}
	if route.Method != http.MethodGet && c.caller.IdempotencyKey == "" {
		return schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonMalformed, "a write needs an %s", schcp.HeaderIdempotencyKey).
			WithRemedy(schcp.RemedyFixRequest, "send a new random key, and the same one again on a retry")
	}
	answer, err := route.serve(&c, d.engine.Guest(c.host, c.caller))
	if err != nil {
		return err
	}
	return reply(w, route.Status, answer)
}

func (c *call) id() string { return c.PathValue("id") }

// rendered turns what the engine returned into its wire form, unless it refused.
func rendered[Record, Wire any](render func(*engine.Host, *Record) Wire, h *engine.Host, record *Record, err error) (wire Wire, _ error) {
	if err != nil {
		return wire, err
	}
	return render(h, record), nil
}

func (c *call) hold(h *model.Hold, err error) (schcp.Hold, error) {
	return rendered(renderHold, c.host, h, err)
}

func (c *call) booking(b *model.Booking, err error) (schcp.BookingResponse, error) {
	return rendered(renderResponse, c.host, b, err)
}

func (c *call) entry(e *model.Entry, err error) (schcp.WaitlistEntry, error) {
	return rendered(renderEntry, c.host, e, err)
}

func hold(c *call, g *engine.Guest, in *schcp.HoldRequest) (schcp.Hold, error) {
	return c.hold(g.Hold(c.Context(), booking.Ask{
		Service: in.Service, Start: in.Start, End: in.End, Resource: in.Resource, PartySize: in.PartySize, Place: in.Place,
	}))
}

func getHold(c *call, g *engine.Guest, _ *schcp.EmptyRequest) (schcp.Hold, error) {
	return c.hold(g.GetHold(c.Context(), c.id()))
}

func release(c *call, g *engine.Guest, _ *schcp.EmptyRequest) (schcp.Hold, error) {
	return c.hold(g.Release(c.Context(), c.id()))
}

func confirm(c *call, g *engine.Guest, in *schcp.ConfirmRequest) (schcp.BookingResponse, error) {
	request := engine.Confirm{
		HoldID: in.HoldID, OfferHash: in.OfferHash, Participants: in.Participants, Answers: in.Answers,
		Details: model.Details{Contact: in.Guest, Notes: in.Notes, WebhookURL: in.WebhookURL},
	}
	err := checkWebhookURL(c.host, in.WebhookURL)
	if err == nil && in.Meeting != "" {
		request.Meeting, err = schcp.VerifyMeeting(in.Meeting)
	}
	if err != nil {
		return schcp.BookingResponse{}, err
	}
	return c.booking(g.Confirm(c.Context(), request))
}

func listBookings(c *call, g *engine.Guest, _ *schcp.EmptyRequest) (list schcp.BookingList, err error) {
	const mostPerPage = 100
	query, limit := c.URL.Query(), mostPerPage
	if query.Has("limit") {
		if limit, err = strconv.Atoi(query.Get("limit")); err != nil || limit < 1 {
			return list, booking.Invalid("limit", "the limit must be a whole number from 1")
		}
	}
	page, cursor, err := g.Bookings(c.Context(), query.Get("cursor"), min(limit, mostPerPage))
	for _, b := range page {
		list.Bookings = append(list.Bookings, renderResponse(c.host, b))
	}
	list.Cursor = cursor
	return list, err
}

func getBooking(c *call, g *engine.Guest, _ *schcp.EmptyRequest) (schcp.BookingResponse, error) {
	return c.booking(g.Booking(c.Context(), c.id()))
}

func cancel(c *call, g *engine.Guest, in *schcp.CancelRequest) (schcp.BookingResponse, error) {
	return c.booking(g.Cancel(c.Context(), c.id(), *in))
}

func reconfirm(c *call, g *engine.Guest, _ *schcp.EmptyRequest) (schcp.BookingResponse, error) {
	return c.booking(g.Reconfirm(c.Context(), c.id()))
}

func offerChange(c *call, g *engine.Guest, in *schcp.ChangeOfferRequest) (schcp.BookingResponse, error) {
	return c.booking(g.OfferChange(c.Context(), c.id(), change.Ask{Start: in.Start, End: in.End, Place: in.Place}))
}

func answerProposal(c *call, g *engine.Guest, in *schcp.ProposalResponse) (schcp.BookingResponse, error) {
	return c.booking(g.AnswerProposal(c.Context(), c.id(), c.PathValue("proposal"), *in))
}

func answerAsParticipant(c *call, g *engine.Guest, in *schcp.ParticipantAnswer) (schcp.BookingResponse, error) {
	return c.booking(g.AnswerAsParticipant(c.Context(), c.id(), *in))
}

func commit(c *call, g *engine.Guest, in *schcp.CommitRequest) (schcp.BookingResponse, error) {
	return c.booking(g.Commit(c.Context(), c.id(), *in))
}

func revise(c *call, g *engine.Guest, in *schcp.MeetingRevisionRequest) (schcp.BookingResponse, error) {
	contract, err := schcp.VerifyMeeting(in.Meeting)
	if err != nil {
		return schcp.BookingResponse{}, err
	}
	return c.booking(g.Revise(c.Context(), c.id(), contract))
}

func withdraw(c *call, g *engine.Guest, in *schcp.WithdrawRequest) (schcp.BookingResponse, error) {
	return c.booking(g.WithdrawRevision(c.Context(), c.id(), *in))
}

func join(c *call, g *engine.Guest, in *schcp.WaitlistRequest) (schcp.WaitlistEntry, error) {
	if err := checkWebhookURL(c.host, in.WebhookURL); err != nil {
		return schcp.WaitlistEntry{}, err
	}
	return c.entry(g.Join(c.Context(), waitlist.Ask{
		Service: in.Service, Windows: []schcp.Window{{From: in.From, To: in.To}}, Resource: in.Resource,
		PartySize: in.PartySize, Duration: time.Duration(in.Duration), Place: in.Place,
	}, model.Details{WebhookURL: in.WebhookURL}))
}

func getEntry(c *call, g *engine.Guest, _ *schcp.EmptyRequest) (schcp.WaitlistEntry, error) {
	return c.entry(g.Entry(c.Context(), c.id()))
}

func leave(c *call, g *engine.Guest, _ *schcp.EmptyRequest) (schcp.WaitlistEntry, error) {
	return c.entry(g.Leave(c.Context(), c.id()))
}

// revoke is the one call that a person makes with their own key, under no mandate.
func revoke(c *call, _ *engine.Guest, in *schcp.RevocationRequest) (schcp.Revocation, error) {
	c.caller.Guest, c.caller.Mandate = schcp.Principal(c.signer), nil
	return c.engine.Guest(c.host, c.caller).Revoke(c.Context(), *in)
}
