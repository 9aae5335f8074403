package spec

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/google/go-cmp/cmp"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const salonFile = `
name: Fades
timezone: America/Toronto
currency: CAD
hours: {mon-sun: ["09:00-17:00"]}
policies: {retention: P30D, waitlist: true}
services:
  - {id: cut, name: Haircut, duration: 60m, step: 60m, price: 40}
`

// described starts a host, and reads its description as discovery links it, with another's OpenAPI library.
func described(t *testing.T) (*sitetest.Site, *openapi3.T) {
	site := sitetest.New(t)
	host := must.Get(agent.Client{}.Discover(t.Context(), site.Apply("salon", salonFile)))
	get := func(url string) []byte {
		response := must.Get(site.Client.Do(must.Get(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))))
		defer response.Body.Close()
		return must.Get(io.ReadAll(response.Body))
	}
	if !bytes.Equal(get(host.Schema), read(t, filepath.Join(specDir, "schema.json"))) {
		t.Error("the schema that discovery links is not the specification's")
	}
	api := must.Get(openapi3.NewLoader().LoadFromData(get(host.OpenAPI)))
	if err := api.Validate(t.Context()); err != nil {
		t.Fatalf("the description is not valid OpenAPI: %v", err)
	}
	return site, api
}

var routeRow = regexp.MustCompile("(?m)^\\| `([A-Z]+ /.*?)` \\|.*\\| ?`?(\\w*)`? \\| (\\d+) `(\\w+)` \\|$")

func TestOpenAPIHasTheRoutesOfTheSpecification(t *testing.T) {
	_, api := described(t)
	written := []string{"GET /.well-known/schcp  200 Discovery"}
	for _, row := range routeRow.FindAllStringSubmatch(string(read(t, filepath.Join(specDir, "requests.md"))), -1) {
		written = append(written, strings.Replace(strings.Join(row[1:], " "), " /", " /schcp/", 1))
	}
	message := func(content openapi3.Content) string {
		return strings.TrimSuffix(filepath.Base(content["application/json"].Schema.Ref), "EmptyRequest")
	}
	var served []string
	for path, item := range api.Paths.Map() {
		for method, operation := range item.Operations() {
			body := ""
			if operation.RequestBody != nil {
				body = message(operation.RequestBody.Value.Content)
			}
			for status, response := range operation.Responses.Map() {
				if status != "default" {
					served = append(served, fmt.Sprintf("%s %s %s %s %s", method, path, body, status, message(response.Value.Content)))
				}
			}
		}
	}
	slices.Sort(written)
	slices.Sort(served)
	if diff := cmp.Diff(written, served); diff != "" {
		t.Errorf("-requests.md +openapi.json:\n%s", diff)
	}
}

// referee holds every request and answer that passes through it to the description.
type referee struct {
	*testing.T
	next   http.RoundTripper
	routes *http.ServeMux
	// unseen are the operations that have yet to be called.
	unseen map[string]bool
}

type operation struct {
	http.Handler
	route *routers.Route
}

func newReferee(t *testing.T, api *openapi3.T, next http.RoundTripper) referee {
	r := referee{t, next, http.NewServeMux(), map[string]bool{}}
	for path, item := range api.Paths.Map() {
		for method, op := range item.Operations() {
			r.unseen[op.OperationID] = true
			r.routes.Handle(method+" "+path, operation{route: &routers.Route{Spec: api, Path: path, PathItem: item, Method: method, Operation: op}})
		}
	}
	return r
}

func hasHeader(_ context.Context, in *openapi3filter.AuthenticationInput) error {
	if in.RequestValidationInput.Request.Header.Get(in.SecurityScheme.Name) == "" {
		return errors.New("it lacks " + in.SecurityScheme.Name)
	}
	return nil
}

func (r referee) RoundTrip(request *http.Request) (*http.Response, error) {
	handler, _ := r.routes.Handler(request)
	described, ok := handler.(operation)
	if !ok {
		return nil, fmt.Errorf("%s %s is not described", request.Method, request.URL.Path)
	}
	delete(r.unseen, described.route.Operation.OperationID)
	asked := &openapi3filter.RequestValidationInput{
		Request: request, Route: described.route, PathParams: map[string]string{},
		Options: &openapi3filter.Options{AuthenticationFunc: hasHeader},
	}
	for i, segment := range strings.Split(described.route.Path, "/") {
		asked.PathParams[strings.Trim(segment, "{}")] = strings.Split(request.URL.Path, "/")[i]
	}
	if err := openapi3filter.ValidateRequest(r.Context(), asked); err != nil {
		r.Errorf("%s %s: %v", request.Method, request.URL.Path, err)
	}
	response := must.Get(r.next.RoundTrip(request))
	answered := &openapi3filter.ResponseValidationInput{RequestValidationInput: asked, Status: response.StatusCode, Header: response.Header, Body: response.Body}
	if err := openapi3filter.ValidateResponse(r.Context(), answered); err != nil {
		r.Errorf("the answer to %s %s: %v", request.Method, request.URL.Path, err)
	}
	response.Body = answered.Body
	return response, nil
}

func TestEveryOperationGoesAsOpenAPISays(t *testing.T) {
	site, api := described(t)
	ctx, now, person, key := t.Context(), site.Clock.Now(), schcp.NewKey(), schcp.NewKey()
	everything := schcp.Constraints{Actions: []schcp.Action{schcp.ActionRead, schcp.ActionHold, schcp.ActionBook, schcp.ActionCancel, schcp.ActionMeet}}
	mandate := must.Get(schcp.SignMandate(person, agent.Within(key.Public(), everything, now, now.Add(time.Hour))))
	watch := newReferee(t, api, site.Client.Transport)
	host := must.Get(agent.Client{Key: key, Mandate: mandate, Now: site.Clock.Now, HTTP: &http.Client{Transport: watch}}.Discover(ctx, site.URL("salon")))

	from, to := now.Add(24*time.Hour), now.Add(48*time.Hour)
	slots := must.Get(host.Slots(ctx, schcp.AvailabilityRequest{Service: "cut", From: from, To: to}))
	hold := must.Get(host.Hold(ctx, schcp.HoldRequest{Service: "cut", Start: slots[0].Start}))
	must.Get(0, host.Release(ctx, must.Get(host.ReadHold(ctx, hold.ID())).ID()))
	hold = must.Get(host.HoldBatch(ctx, []schcp.HoldRequest{{Service: "cut", Start: slots[0].Start}}))[0]
	id := must.Get(host.Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: schcp.Guest{Name: "Noor"}})).ID
	must.Get(host.AcceptChange(ctx, must.Get(host.OfferChange(ctx, id, schcp.ChangeOfferRequest{Start: slots[1].Start}))))
	must.Get(host.Reconfirm(ctx, must.Get(host.Booking(ctx, id)).ID))
	must.Get(host.Bookings(ctx))
	entry := must.Get(host.JoinWaitlist(ctx, schcp.WaitlistRequest{Service: "cut", From: from, To: to}))
	must.Get(0, host.LeaveWaitlist(ctx, must.Get(host.WaitlistEntry(ctx, entry.ID)).ID))

	// The booking is no meeting and has no participants, so these show refusals.
	_, participantErr := host.AnswerAsParticipant(ctx, id, schcp.ParticipantAnswer{Accept: true})
	_, commitErr := host.Commit(ctx, id, schcp.CommitRequest{})
	_, reviseErr := host.ReviseMeeting(ctx, id, mandate)
	_, withdrawErr := host.WithdrawRevision(ctx, id, schcp.WithdrawRequest{})
	for _, err := range []error{participantErr, commitErr, reviseErr, withdrawErr} {
		if !agent.IsNotFound(err) && schcp.ReasonOf(err) != schcp.ReasonMeetingInvalid {
			t.Errorf("got %v, want a refusal", err)
		}
	}
	must.Get(host.Cancel(ctx, id, schcp.CancelRequest{}))
	must.Get(0, host.Revoke(ctx, person, schcp.RevocationRequest{Mandate: mandate}))
	if len(watch.unseen) > 0 {
		t.Errorf("never called: %v", watch.unseen)
	}
}
