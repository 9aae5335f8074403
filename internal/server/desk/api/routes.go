package api

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/picture"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/schcp"
)

var routes = []struct {
	method, path string
	// role is the lowest that may use the route.
	role   role.Role
	status int
	handle handler
}{
	{"GET", "/host", role.Staff, 200, func(d *ops.Desk, _ *http.Request) (any, error) { return d.About(), nil }},
	{"GET", "/slots", role.Staff, 200, slots},

	{"GET", "/bookings", role.Staff, 200, bookings},
	{"GET", "/waiting", role.Staff, 200, func(d *ops.Desk, r *http.Request) (any, error) { return d.Waiting(r.Context()) }},
	{"POST", "/bookings", role.Staff, 201, withBody((*ops.Desk).Book)},
	{"POST", "/bookings/preview", role.Staff, 200, withBody((*ops.Desk).PreviewBooking)},
	{"GET", "/bookings/{id}/series", role.Staff, 200, func(d *ops.Desk, r *http.Request) (any, error) { return d.Series(r.Context(), r.PathValue("id")) }},
	{"GET", "/bookings/{id}", role.Staff, 200, func(d *ops.Desk, r *http.Request) (any, error) { return d.Booking(r.Context(), r.PathValue("id")) }},
	{"POST", "/bookings/{id}/approve", role.Staff, 200, onBooking((*ops.Desk).Approve)},
	{"POST", "/bookings/{id}/decline", role.Staff, 200, onBooking((*ops.Desk).Decline)},
	{"POST", "/bookings/{id}/counter", role.Staff, 200, onBooking((*ops.Desk).Propose)},
	{"POST", "/bookings/{id}/propose", role.Staff, 200, onBooking((*ops.Desk).Propose)},
	{"POST", "/bookings/{id}/preview", role.Staff, 200, onBooking((*ops.Desk).Preview)},
	{"POST", "/bookings/{id}/retract", role.Staff, 200, onBooking((*ops.Desk).Retract)},
	{"POST", "/bookings/{id}/cancel", role.Staff, 200, onBooking((*ops.Desk).Cancel)},
	{"POST", "/bookings/{id}/end", role.Staff, 200, onBooking((*ops.Desk).End)},
	{"POST", "/bookings/{id}/attendance", role.Staff, 200, onBooking((*ops.Desk).Attend)},
	{"POST", "/bookings/{id}/check-in", role.Staff, 200, onBooking((*ops.Desk).CheckIn)},
	{"POST", "/bookings/{id}/paid", role.Staff, 200, onBooking((*ops.Desk).MarkPaid)},
	{"POST", "/bookings/{id}/unpaid", role.Staff, 200, onBooking((*ops.Desk).MarkUnpaid)},
	{"POST", "/bookings/{id}/replies", role.Staff, 200, onBooking((*ops.Desk).SetReplies)},
	{"POST", "/bookings/{id}/correct", role.Staff, 200, onBooking((*ops.Desk).Correct)},
	{"POST", "/bookings/{id}/block-guest", role.FrontDesk, 200, onBooking((*ops.Desk).BlockGuest)},

	{"GET", "/clients", role.FrontDesk, 200, clients},
	{"POST", "/clients", role.FrontDesk, 201, withBody((*ops.Desk).AddClient)},
	{"GET", "/clients/{id}", role.FrontDesk, 200, onClient((*ops.Desk).Client)},
	{"PATCH", "/clients/{id}", role.FrontDesk, 200, onBooking((*ops.Desk).ChangeClient)},
	{"POST", "/clients/{id}/confirm", role.FrontDesk, 200, onBooking((*ops.Desk).ConfirmClient)},
	{"POST", "/clients/{id}/merge", role.FrontDesk, 200, onBooking((*ops.Desk).MergeClients)},
	{"POST", "/clients/{id}/split", role.FrontDesk, 201, onBooking((*ops.Desk).SplitClient)},
	{"GET", "/clients/{id}/export", role.Manager, 200, onClient((*ops.Desk).ExportClient)},
	{"DELETE", "/clients/{id}", role.Manager, 200, onClient((*ops.Desk).EraseClient)},

	{"GET", "/sessions", role.Staff, 200, sessions},
	{"GET", "/sessions/{service}/{start}", role.Staff, 200, func(d *ops.Desk, r *http.Request) (any, error) { return d.Roster(r.Context(), sessionIn(r)) }},
	{"POST", "/sessions/{service}/{start}/cancel", role.FrontDesk, 200, onSession((*ops.Desk).CancelSession)},
	{"POST", "/sessions/{service}/{start}/change", role.FrontDesk, 200, onSession((*ops.Desk).ChangeSession)},
	{"POST", "/sessions/{service}/{start}/restore", role.FrontDesk, 200, onSession((*ops.Desk).RestoreSession)},

	{"POST", "/steps", role.Staff, 200, withBody((*ops.Desk).TakeSteps)},
	{"POST", "/absences", role.FrontDesk, 200, withBody((*ops.Desk).Absent)},
	{"POST", "/approvals", role.Staff, 200, withBody((*ops.Desk).ApproveMany)},
	{"GET", "/bookings/{id}/source", role.FrontDesk, 200, func(d *ops.Desk, r *http.Request) (any, error) { return d.Source(r.Context(), r.PathValue("id")) }},
	{"POST", "/bookings/{id}/trust-source", role.FrontDesk, 200, onBooking((*ops.Desk).TrustSource)},
	{"POST", "/bookings/{id}/cancel-source", role.FrontDesk, 200, onBooking((*ops.Desk).CancelSource)},
	{"GET", "/sources", role.FrontDesk, 200, listing((*ops.Desk).Sources)},
	{"DELETE", "/sources/{id}", role.FrontDesk, 200, removing((*engine.Desk).RemoveSourceRule)},
	{"GET", "/blocked-guests", role.FrontDesk, 200, listing((*ops.Desk).BlockedGuests)},
	{"DELETE", "/blocked-guests/{id}", role.FrontDesk, 200, removing((*engine.Desk).UnblockGuest)},

	{"GET", deskapi.ImportsPath, role.Manager, 200, listing((*ops.Desk).Imports)},
	{"POST", deskapi.ImportsPath, role.Manager, 201, uploadImport},
	{"GET", "/imports/{id}", role.Manager, 200, readImport},
	{"POST", "/imports/{id}/preview", role.Manager, 200, onBooking((*ops.Desk).PreviewImport)},
	{"POST", "/imports/{id}/run", role.Manager, 200, onBooking((*ops.Desk).RunImport)},
	{"POST", "/imports/{id}/undo", role.Manager, 200, undoImport},
	{"GET", "/imports/{id}/rejected", role.Manager, 200, rejectedRows},
	{"DELETE", "/imports/{id}/files", role.Manager, 200, eraseImportFiles},

	{"GET", "/time-off", role.Staff, 200, listing(func(d *ops.Desk, ctx context.Context) ([]deskapi.TimeOff, error) {
		return d.TimeOff(ctx, d.Now, time.Time{})
	})},
	{"POST", "/time-off", role.Staff, 201, withBody((*ops.Desk).Block)},
	{"DELETE", "/time-off/{id}", role.Staff, 200, removing((*engine.Desk).Unblock)},
	{"GET", "/waitlist", role.FrontDesk, 200, waitlist},
	{"DELETE", "/waitlist/{id}", role.FrontDesk, 200, removing((*engine.Desk).RemoveEntry)},

	{"GET", "/contacts", role.Owner, 200, listing(func(d *ops.Desk, _ context.Context) ([]deskapi.Contact, error) { return d.Contacts(), nil })},
	{"POST", "/contacts", role.Owner, 200, withBody((*ops.Desk).AddContact)},
	{"DELETE", "/contacts/{id}", role.Owner, 200, func(d *ops.Desk, r *http.Request) (any, error) {
		return struct{}{}, d.RemoveContact(r.Context(), r.PathValue("id"))
	}},
	{"GET", "/contact-addresses", role.Owner, 200, listing((*ops.Desk).Addresses)},
	{"GET", "/contact-links", role.Owner, 200, listing((*ops.Desk).ContactLinks)},
	{"POST", "/contact-links", role.Owner, 201, withBody((*ops.Desk).NewContactLink)},
	{"PATCH", "/contact-links/{id}", role.Owner, 200, func(d *ops.Desk, r *http.Request) (any, error) {
		change, err := Decode[deskapi.LinkChange](r)
		if err != nil {
			return nil, err
		}
		return d.ChangeContactLink(r.Context(), r.PathValue("id"), change)
	}},
	{"DELETE", "/contact-links/{id}", role.Owner, 200, func(d *ops.Desk, r *http.Request) (any, error) {
		return d.CloseContactLink(r.Context(), r.PathValue("id"))
	}},
	{"GET", "/rules", role.Owner, 200, listing((*ops.Desk).Rules)},
	{"POST", "/rules", role.Owner, 201, withBody((*ops.Desk).AddRule)},
	{"DELETE", "/rules/{id}", role.Owner, 200, removing((*engine.Desk).RemoveRule)},
	{"PUT", deskapi.BusyPath, role.Owner, 200, withBody((*ops.Desk).SetBusy)},
	{"GET", "/busy-token", role.Owner, 200, func(d *ops.Desk, r *http.Request) (any, error) {
		return deskapi.BusyToken{Token: d.BusyToken(schcp.Hash(account.Bearer(r)))}, nil
	}},

	{"GET", "/numbers", role.Manager, 200, func(d *ops.Desk, r *http.Request) (any, error) {
		return d.Numbers(r.Context(), r.URL.Query().Get("from"), r.URL.Query().Get("to"), time.Monday)
	}},

	{"GET", "/webhooks", role.Owner, 200, listing((*ops.Desk).Webhooks)},
	{"POST", "/webhooks", role.Owner, 201, withBody((*ops.Desk).AddWebhook)},
	{"PUT", "/webhooks/{id}", role.Owner, 200, onBooking((*ops.Desk).ChangeWebhook)},
	{"DELETE", "/webhooks/{id}", role.Owner, 200, func(d *ops.Desk, r *http.Request) (any, error) {
		return struct{}{}, d.RemoveWebhook(r.Context(), r.PathValue("id"))
	}},
	{"POST", "/webhooks/{id}/test", role.Owner, 200, onBooking((*ops.Desk).TestWebhook)},
	{"POST", "/webhooks/{id}/replace-secret", role.Owner, 200, onBooking((*ops.Desk).ReplaceWebhookSecret)},
	{"POST", "/webhooks/{id}/retry", role.Owner, 200, onBooking((*ops.Desk).RetryWebhook)},

	{"GET", "/definition", role.Owner, 200, func(d *ops.Desk, _ *http.Request) (any, error) { return d.Definition(), nil }},
	{"PUT", "/definition", role.Owner, 200, withBody((*ops.Desk).Redefine)},
	{"POST", deskapi.PicturesPath, role.Manager, 201, addPicture},
	{"GET", "/resources/{id}/hours", role.Staff, 200, onBooking((*ops.Desk).Hours)},
	{"PUT", "/resources/{id}/hours", role.Staff, 200, onBooking((*ops.Desk).SetHours)},

	{"GET", "/me", role.Staff, 200, func(d *ops.Desk, _ *http.Request) (any, error) { return d.Me(), nil }},
	{"GET", "/team", role.Manager, 200, func(d *ops.Desk, r *http.Request) (any, error) { return d.Team(r.Context()) }},
	{"PATCH", "/team/{id}", role.Manager, 200, onBooking((*ops.Desk).ChangeMember)},
	{"DELETE", "/team/{id}", role.Manager, 200, onBooking((*ops.Desk).RemoveMember)},
	{"POST", "/team/{id}/reset", role.Manager, 200, onBooking((*ops.Desk).ResetSignIn)},
	{"POST", "/invitations", role.Manager, 201, withBody((*ops.Desk).Invite)},
	{"DELETE", "/invitations/{id}", role.Manager, 200, onBooking((*ops.Desk).WithdrawInvitation)},
	{"POST", "/assistant-tokens", role.Staff, 201, withBody(newAssistantToken)},
	{"DELETE", "/assistant-tokens/{id}", role.Staff, 200, revokeAssistantToken},
}

func withBody[In, Out any](do func(*ops.Desk, context.Context, In) (Out, error)) handler {
	return onBooking(func(d *ops.Desk, ctx context.Context, _ string, in In) (Out, error) { return do(d, ctx, in) })
}

func onBooking[In, Out any](do func(*ops.Desk, context.Context, string, In) (Out, error)) handler {
	return func(d *ops.Desk, r *http.Request) (any, error) {
		in, err := Decode[In](r)
		if err != nil {
			return nil, err
		}
		return do(d, r.Context(), r.PathValue("id"), in)
	}
}

func sessionIn(r *http.Request) deskapi.SessionID {
	return deskapi.SessionID{Service: r.PathValue("service"), Start: deskapi.Time(r.PathValue("start"))}
}

func onSession[In any](do func(*ops.Desk, context.Context, deskapi.SessionID, In) (deskapi.Roster, error)) handler {
	return func(d *ops.Desk, r *http.Request) (any, error) {
		in, err := Decode[In](r)
		if err != nil {
			return nil, err
		}
		return do(d, r.Context(), sessionIn(r), in)
	}
}

func sessions(d *ops.Desk, r *http.Request) (any, error) {
	values := r.URL.Query()
	found, err := d.Sessions(r.Context(), deskapi.Time(values.Get("from")), deskapi.Time(values.Get("to")))
	return deskapi.List[deskapi.Session]{Items: found}, err
}

func listing[T any](list func(*ops.Desk, context.Context) ([]T, error)) handler {
	return func(d *ops.Desk, r *http.Request) (any, error) {
		items, err := list(d, r.Context())
		return deskapi.List[T]{Items: items}, err
	}
}

func removing(remove func(*engine.Desk, context.Context, string) error) handler {
	return func(d *ops.Desk, r *http.Request) (any, error) {
		return struct{}{}, remove(d.Records, r.Context(), r.PathValue("id"))
	}
}

func bookings(d *ops.Desk, r *http.Request) (any, error) {
	values := r.URL.Query()
	q := deskapi.Query{From: deskapi.Time(values.Get("from")), To: deskapi.Time(values.Get("to")), Search: values.Get("search"), Cursor: values.Get("cursor")}
	for _, status := range listIn(values, "status") {
		q.Statuses = append(q.Statuses, schcp.Status(status))
	}
	var err error
	if q.Waiting, err = flagIn(values, "waiting"); err != nil {
		return nil, err
	}
	if q.Limit, err = numberIn(values, "limit"); err != nil {
		return nil, err
	}
	return d.Bookings(r.Context(), q)
}

func waitlist(d *ops.Desk, r *http.Request) (any, error) {
	values := r.URL.Query()
	limit, err := numberIn(values, "limit")
	if err != nil {
		return nil, err
	}
	return d.Waitlist(r.Context(), values.Get("cursor"), limit)
}

// listIn reads a parameter that may be repeated, or have commas.
func listIn(values url.Values, name string) []string {
	return strings.FieldsFunc(strings.Join(values[name], ","), func(r rune) bool { return r == ',' })
}

func numberIn(values url.Values, name string) (int, error) {
	number, err := strconv.Atoi(cmp.Or(values.Get(name), "0"))
	if err != nil {
		return 0, booking.Invalid(name, "%s must be a number", name)
	}
	return number, nil
}

func flagIn(values url.Values, name string) (bool, error) {
	flag, err := strconv.ParseBool(cmp.Or(values.Get(name), "false"))
	if err != nil {
		return false, booking.Invalid(name, "%s must be true or false", name)
	}
	return flag, nil
}

func slots(d *ops.Desk, r *http.Request) (any, error) {
	values := r.URL.Query()
	q := deskapi.SlotQuery{
		Service: values.Get("service"), From: deskapi.Time(values.Get("from")), To: deskapi.Time(values.Get("to")),
		Resource: values.Get("resource"), Moving: values.Get("moving"),
	}
	anyResource, err := flagIn(values, "any_resource")
	if err != nil {
		return nil, err
	}
	if values.Has("any_resource") {
		q.AnyResource = &anyResource
	}
	if values.Has("addons") {
		q.Addons = new(listIn(values, "addons"))
	}
	if q.PartySize, err = numberIn(values, "party_size"); err != nil {
		return nil, err
	}
	free, err := d.Slots(r.Context(), q)
	return deskapi.Slots{Slots: free}, err
}

func addPicture(d *ops.Desk, r *http.Request) (any, error) {
	// One byte more shows that a file is too large.
	file, err := server.OpenUpload(r.Context(), picture.MaxBytes+1)
	if err != nil {
		return nil, err
	}
	return d.AddPicture(r.Context(), picture.Use(r.URL.Query().Get("use")), file)
}

func newAssistantToken(d *ops.Desk, ctx context.Context, in deskapi.AssistantToken) (deskapi.AssistantToken, error) {
	secret, token, err := d.Accounts.NewToken(ctx, d.User.ID, in.Label, true)
	return deskapi.AssistantToken{Label: token.Label, ID: token.ID, Token: secret, Endpoint: d.Host.URL + deskapi.ToolsPath}, err
}

func revokeAssistantToken(d *ops.Desk, r *http.Request) (any, error) {
	tokens, err := d.Tokens(r.Context())
	id := r.PathValue("id")
	if slices.ContainsFunc(tokens, func(t account.Token) bool {
		return t.ID == id && t.Assistant
	}) {
		err = d.RevokeToken(r.Context(), id)
	}
	return struct{}{}, err
}
