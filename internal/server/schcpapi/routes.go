package schcpapi

import (
	"context"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/engine/waitlist"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server"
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

// action carries an operation out, and returns what the engine made of it.
type action[In, Result any] = func(*call, *engine.Guest, *In) (Result, error)

// on makes a route that decodes its body, acts, and renders the result. An empty body is an empty object.
func on[In, Result, Out any](name, method, path string, status int, act action[In, Result], render func(*call, Result) Out) route {
	return route{name, method, path, status, reflect.TypeFor[In](), reflect.TypeFor[Out](), func(c *call, guest *engine.Guest) (any, error) {
		in := new(In)
		if err := c.decode(in); err != nil {
			return nil, err
		}
		result, err := act(c, guest, in)
		if err != nil {
			return nil, err
		}
		return new(render(c, result)), nil
	}}
}

// byID is an action that needs only the id in the path.
func byID[Result any](do func(*engine.Guest, context.Context, string) (Result, error)) action[schcp.EmptyRequest, Result] {
	return func(c *call, g *engine.Guest, _ *schcp.EmptyRequest) (Result, error) {
		return do(g, c.Context(), c.id())
	}
}

// withBody is an action on the path's booking whose body the engine takes as it is.
func withBody[In any](do func(*engine.Guest, context.Context, string, In) (*model.Booking, error)) action[In, *model.Booking] {
	return func(c *call, g *engine.Guest, in *In) (*model.Booking, error) { return do(g, c.Context(), c.id(), *in) }
}

// asIs renders a result that is a message already.
func asIs[Out any](_ *call, out Out) Out { return out }

// forAnyone renders a result that is the same for every agent.
func forAnyone[Result, Out any](render func(*engine.Host, Result) Out) func(*call, Result) Out {
	return func(c *call, result Result) Out { return render(c.host, result) }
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
	on("createHold", "POST", "/holds", http.StatusCreated, hold, forAnyone(renderHold)),
	on("createHolds", "POST", "/holds/batch", http.StatusCreated, holdBatch, forAnyone(renderBatch)),
	on("getHold", "GET", "/holds/{id}", http.StatusOK, byID((*engine.Guest).GetHold), forAnyone(renderHold)),
	on("releaseHold", "DELETE", "/holds/{id}", http.StatusOK, byID((*engine.Guest).Release), forAnyone(renderHold)),
	on("confirmBooking", "POST", "/bookings", http.StatusCreated, confirm, renderResponse),
	on("listBookings", "GET", "/bookings", http.StatusOK, listBookings, asIs),
	on("getBooking", "GET", "/bookings/{id}", http.StatusOK, byID((*engine.Guest).Booking), renderResponse),
	on("cancelBooking", "POST", "/bookings/{id}/cancel", http.StatusOK, withBody((*engine.Guest).Cancel), renderResponse),
	on("reconfirmBooking", "POST", "/bookings/{id}/reconfirm", http.StatusOK, byID((*engine.Guest).Reconfirm), renderResponse),
	on("offerChange", "POST", "/bookings/{id}/change-offers", http.StatusCreated, offerChange, renderResponse),
	on("answerProposal", "POST", "/bookings/{id}/proposals/{proposal}", http.StatusOK, answerProposal, renderResponse),
	on("answerAsParticipant", "POST", "/bookings/{id}/participants/answer", http.StatusOK, withBody((*engine.Guest).AnswerAsParticipant), renderResponse),
	on("commitMeeting", "POST", "/bookings/{id}/commit", http.StatusOK, withBody((*engine.Guest).Commit), renderResponse),
	on("reviseMeeting", "POST", "/bookings/{id}/meeting", http.StatusOK, revise, renderResponse),
	on("withdrawRevision", "POST", "/bookings/{id}/meeting/withdraw", http.StatusOK, withBody((*engine.Guest).WithdrawRevision), renderResponse),
	on("joinWaitlist", "POST", "/waitlist", http.StatusCreated, join, forAnyone(renderEntry)),
	on("getWaitlistEntry", "GET", "/waitlist/{id}", http.StatusOK, byID((*engine.Guest).Entry), forAnyone(renderEntry)),
	on("leaveWaitlist", "DELETE", "/waitlist/{id}", http.StatusOK, byID((*engine.Guest).Leave), forAnyone(renderEntry)),
	on("revoke", "POST", "/revocations", http.StatusOK, revoke, asIs),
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

func askOf(in schcp.HoldRequest) booking.Ask {
	return booking.Ask{Service: in.Service, Start: in.Start, End: in.End, Resource: in.Resource, PartySize: in.PartySize, Addons: in.Addons, Place: in.Place}
}

func hold(c *call, g *engine.Guest, in *schcp.HoldRequest) (*model.Hold, error) {
	return g.Hold(c.Context(), askOf(*in))
}

func holdBatch(c *call, g *engine.Guest, in *schcp.HoldBatchRequest) ([]*model.Hold, error) {
	if tooFast := server.CountRequests(c.Context(), len(in.Holds)); tooFast != nil {
		return nil, tooFast.InSchCP()
	}
	asks := make([]booking.Ask, len(in.Holds))
	for i, hold := range in.Holds {
		asks[i] = askOf(hold)
	}
	return g.HoldBatch(c.Context(), asks)
}

func confirm(c *call, g *engine.Guest, in *schcp.ConfirmRequest) (*model.Booking, error) {
	request := engine.Confirm{
		HoldID: in.HoldID, OfferHash: in.OfferHash, Participants: in.Participants, Answers: in.Answers,
		Details: model.Details{Contact: in.Guest, Notes: in.Notes, Replies: booking.RepliesOf(in.Replies), WebhookURL: in.WebhookURL},
	}
	if in.For != nil {
		request.For = strings.TrimSpace(in.For.Name)
	}
	err := checkWebhookURL(c.host, in.WebhookURL)
	if err == nil && in.Meeting != "" {
		request.Meeting, err = schcp.VerifyMeeting(in.Meeting)
	}
	if err != nil {
		return nil, err
	}
	return g.Confirm(c.Context(), request)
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
		list.Bookings = append(list.Bookings, renderResponse(c, b))
	}
	list.Cursor = cursor
	return list, err
}

func offerChange(c *call, g *engine.Guest, in *schcp.ChangeOfferRequest) (*model.Booking, error) {
	return g.OfferChange(c.Context(), c.id(), change.Ask{Start: in.Start, End: in.End, Place: in.Place})
}

func answerProposal(c *call, g *engine.Guest, in *schcp.ProposalResponse) (*model.Booking, error) {
	return g.AnswerProposal(c.Context(), c.id(), c.PathValue("proposal"), *in)
}

func revise(c *call, g *engine.Guest, in *schcp.MeetingRevisionRequest) (*model.Booking, error) {
	contract, err := schcp.VerifyMeeting(in.Meeting)
	if err != nil {
		return nil, err
	}
	return g.Revise(c.Context(), c.id(), contract)
}

func join(c *call, g *engine.Guest, in *schcp.WaitlistRequest) (*model.Entry, error) {
	if err := checkWebhookURL(c.host, in.WebhookURL); err != nil {
		return nil, err
	}
	return g.Join(c.Context(), waitlist.Ask{
		Service: in.Service, Windows: []schcp.Window{{From: in.From, To: in.To}}, Resource: in.Resource,
		PartySize: in.PartySize, Duration: time.Duration(in.Duration), Addons: in.Addons, Place: in.Place,
	}, model.Details{WebhookURL: in.WebhookURL})
}

// revoke is the one call that is made under no mandate: with the person's own key, or with their signed revocation.
func revoke(c *call, _ *engine.Guest, in *schcp.RevocationRequest) (schcp.Revocation, error) {
	c.caller.Guest, c.caller.Mandate = schcp.Principal(c.signer), nil
	return c.engine.Guest(c.host, c.caller).Revoke(c.Context(), *in)
}
