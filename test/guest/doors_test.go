package guest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/server/assistant"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/internal/terminal"
	"github.com/pencil-scheduling/pencil/internal/testkit/metest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

type terminalDoor struct{}

// typist gives an answer only when the terminal reads one.
type typist struct {
	answer
	lines io.Reader
}

func (k *typist) Read(p []byte) (int, error) {
	if k.lines == nil {
		k.first()
		k.lines = strings.NewReader("no\n")
		if k.yes {
			k.lines = strings.NewReader("yes\n" + metest.Passphrase + "\n")
		}
	}
	return k.lines.Read(p)
}

func (terminalDoor) run(r *run, a answer, command func(context.Context, *terminal.Terminal) error) (outcome, string) {
	var dialogue, out strings.Builder
	keys := &typist{answer: a}
	err := command(r.t.Context(), &terminal.Terminal{Guest: r.noor.Guest, Dir: r.noor.Dir, In: keys, Dialogue: &dialogue, Out: &out, JSON: true})
	r.t.Logf("%s%s%v", &dialogue, &out, err)
	return outcome{
		refused: err != nil, otherTimes: strings.Contains(fmt.Sprint(err), "nearest free times"),
		asked: keys.lines != nil, clash: strings.Contains(dialogue.String(), "clashes with your own time"),
	}, out.String()
}

func (d terminalDoor) book(r *run, service, when string, a answer) outcome {
	order := terminal.Order{Choice: terminal.Choice{URL: r.salon, Choice: guest.Choice{Service: service}}, When: when}
	got, _ := d.run(r, a, func(ctx context.Context, t *terminal.Terminal) error { return t.Book(ctx, order) })
	return got
}

func (d terminalDoor) move(r *run, id, when string, a answer) outcome {
	got, _ := d.run(r, a, func(ctx context.Context, t *terminal.Terminal) error {
		return t.Move(ctx, terminal.Move{Booking: id, When: when})
	})
	return got
}

func (d terminalDoor) cancel(r *run, id string, a answer) outcome {
	got, _ := d.run(r, a, func(ctx context.Context, t *terminal.Terminal) error { return t.Cancel(ctx, id, "") })
	return got
}

func (d terminalDoor) list(r *run) (bookings []string) {
	_, out := d.run(r, no, func(ctx context.Context, t *terminal.Terminal) error { return t.Bookings(ctx, "", true) })
	var result struct {
		Bookings []struct {
			Status string    `json:"status"`
			Start  time.Time `json:"start"`
		} `json:"bookings"`
	}
	must.OK(r.t, json.Unmarshal([]byte(out), &result))
	for _, b := range result.Bookings {
		bookings = append(bookings, brief(b.Status, b.Start))
	}
	return bookings
}

type toolsDoor struct{}

type toolResult struct {
	Error       string           `json:"error"`
	Nearest     []jsontext.Value `json:"nearest_free"`
	Status      string           `json:"status"`
	Start       time.Time        `json:"start"`
	HoldID      string           `json:"hold_id"`
	BookingID   string           `json:"booking_id"`
	Link        string           `json:"approval_link"`
	Differences []string         `json:"differs_from_request"`
	Bookings    []toolResult     `json:"bookings"`
}

// call uses a tool, with the members of a JSON object, formatted as by fmt.Sprintf.
func (toolsDoor) call(r *run, tool, members string, values ...any) toolResult {
	body := fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": {%s}}}`, tool, fmt.Sprintf(members, values...))
	request := must.Get(http.NewRequestWithContext(r.t.Context(), http.MethodPost, r.noor.URL.String()+assistant.Path, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+must.Get(me.Token(r.noor.Dir)))
	request.Close = true
	response := must.Get(http.DefaultClient.Do(request))
	defer response.Body.Close()
	var reply struct {
		Result struct {
			Content toolResult `json:"structuredContent"`
		} `json:"result"`
	}
	must.OK(r.t, json.UnmarshalRead(response.Body, &reply))
	r.t.Logf("%s: %+v", tool, reply.Result.Content)
	return reply.Result.Content
}

// answer has the person answer at a result's link, if it has one.
func (toolsDoor) answer(r *run, result toolResult, a answer) outcome {
	got := outcome{
		refused: result.Error != "", otherTimes: len(result.Nearest) > 0,
		asked: result.Link != "", clash: strings.Contains(strings.Join(result.Differences, " "), "already busy"),
	}
	if !got.asked {
		return got
	}
	ctx, id := r.t.Context(), path.Base(result.Link)
	consent := must.Get(r.noor.Owner.ReviewRequest(ctx, id))
	a.first()
	if !a.yes {
		must.Do(r.noor.Owner.Decline(ctx, id, ""))
	} else if _, err := r.noor.Owner.Approve(ctx, consent, r.noor.Presence); errors.Is(err, person.ErrLapsed) {
		approveLate(r, id)
	} else {
		must.OK(r.t, err)
	}
	must.OK(r.t, r.noor.Guest.CatchUp(ctx))
	return got
}

// approveLate holds the time again first, as the key app's page does.
func approveLate(r *run, id string) {
	ctx := r.t.Context()
	_, err := r.noor.Guest.Begin(ctx).HoldAgain(ctx, id, guest.Reader{Known: true, SayingYes: true})
	if _, gone := errors.AsType[*guest.TimeGoneError](err); gone {
		return
	}
	must.OK(r.t, err)
	must.Get(r.noor.Owner.Approve(ctx, must.Get(r.noor.Owner.ReviewRequest(ctx, id)), r.noor.Presence))
}

func (d toolsDoor) book(r *run, service, when string, a answer) outcome {
	result := d.call(r, "hold_slot", `"host": %q, "service": %q, "start": %q`, r.salon, service, when)
	if result.HoldID != "" {
		result = d.call(r, "confirm_booking", `"hold_id": %q`, result.HoldID)
	}
	return d.answer(r, result, a)
}

func (d toolsDoor) move(r *run, id, when string, a answer) outcome {
	return d.answer(r, d.call(r, "change_booking", `"booking_id": %q, "start": %q`, id, when), a)
}

func (d toolsDoor) cancel(r *run, id string, a answer) outcome {
	return d.answer(r, d.call(r, "cancel_booking", `"booking_id": %q`, id), a)
}

func (d toolsDoor) list(r *run) (bookings []string) {
	for _, listed := range d.call(r, "list_bookings", `"include_past": true`).Bookings {
		status := listed.Status
		if status == "waiting_for_host" {
			status = string(schcp.StatusPendingHost)
		}
		bookings = append(bookings, brief(status, d.call(r, "get_booking", `"booking_id": %q`, listed.BookingID).Start))
	}
	return bookings
}
