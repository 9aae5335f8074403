// Package conformance tests any SchCP or USP host from outside, as a stranger
// with fresh keys. It builds its own requests and reads the answers as they
// come, since an SDK would refuse to send a faulty request and would hide some
// faults in an answer.
package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
)

// Options say what a run may do.
type Options struct {
	// Book allows the checks that hold, book and cancel.
	Book bool
	// Profile is the URL of a USP platform profile that the host can fetch.
	// Without it, one is found or served where that is possible.
	Profile string
	// Progress, if set, is told each result as it comes.
	Progress func(Result)
	// Transport replaces the guarded client, and Now the clock.
	Transport http.RoundTripper
	Now       func() time.Time
}

// ErrInterrupted means that the context ended before the last check.
var ErrInterrupted = errors.New("interrupted before the last check")

// Run checks the host at an address, over each protocol that it speaks. Whatever
// it made is undone before it returns, also when ctx ends; the report then comes
// with ErrInterrupted.
func Run(ctx context.Context, address string, options Options) (*Report, error) {
	origin, id, err := agent.Origin(address)
	if err != nil {
		return nil, err
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	options.Transport = cmp.Or[http.RoundTripper](options.Transport, outbound.Client{Reach: outbound.ReachOf(origin), MaxBytes: maxAnswer})
	start := func(protocol Protocol) *run {
		return &run{ctx: ctx, Options: options, protocol: protocol, origin: origin, hostID: id}
	}
	schcpSide, uspSide := &schcpRun{run: start(SchCP)}, &uspRun{run: start(USP)}
	defer uspSide.close()
	noSchCP := schcpSide.find()
	if errors.Is(noSchCP, errNoAnswer) {
		return nil, noSchCP
	}
	noUSP := uspSide.find()
	switch {
	case ctx.Err() != nil:
		return nil, ErrInterrupted
	case noSchCP != nil && noUSP != nil:
		return nil, fmt.Errorf("%s speaks neither SchCP nor USP: %s; %s", origin, plain(noSchCP.Error()), plain(noUSP.Error()))
	}
	report := &Report{URL: origin, Book: options.Book}
	report.add(schcpSide.all(schcpSide.checks(), noSchCP))
	report.add(uspSide.all(uspSide.checks(), noUSP))
	if ctx.Err() != nil {
		report.Interrupted = true
		return report, ErrInterrupted
	}
	return report, nil
}

// A check tests one rule. Its function returns nil, a skip, or what was wrong.
// As in a Go test, a step on the way may end it sooner, by require or skipIf.
type check struct {
	name, meaning string
	// needs names an earlier check, without which this one would show nothing.
	needs string
	test  func() error
}

// stopped is the panic that ends a check early, with its result.
type stopped struct{ result error }

func (c check) run() (result error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case stopped:
			result = cause.result
		default:
			panic(cause)
		}
	}()
	return c.test()
}

// require ends the check with err, if there is one.
func require(err error) {
	if err != nil {
		panic(stopped{err})
	}
}

// skipIf ends the check, if it can show nothing at this host.
func skipIf(pointless bool, format string, args ...any) {
	if pointless {
		require(skipf(format, args...))
	}
}

// A stage is a list of checks that may do the same things to the host.
type stage struct {
	writes bool
	checks []check
}

// skip is why a check can show nothing at this host.
type skip string

func (s skip) Error() string { return string(s) }

func skipf(format string, args ...any) error { return skip(fmt.Sprintf(format, args...)) }

func skipped(err error) bool { return errors.As(err, new(skip)) }

// want returns nil if a rule holds, and otherwise what was wrong.
func want(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// about says which of a check's cases an error is from.
func about(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", what, err)
}

// run is the state that both protocols' checks have.
type run struct {
	Options
	ctx            context.Context
	protocol       Protocol
	origin, hostID string
	results        []Result
	ledger         ledger
	// tidying lets requests go on after ctx has ended.
	tidying bool
	// heard is every answer so far, for the rules that bind them all.
	heard transcript
}

// all runs the stages in order. If the protocol is not spoken, the first check says so for all.
func (r *run) all(stages []stage, unspoken error) []Result {
	if unspoken != nil {
		r.record(stages[0].checks[0], unspoken)
		return r.results
	}
	var silent error
	for _, stage := range stages {
		for _, c := range stage.checks {
			if r.ctx.Err() != nil {
				break
			}
			err := cmp.Or(r.barred(stage, c), silent)
			if err == nil {
				err = c.run()
				r.tidy(passing)
			}
			if errors.Is(err, errNoAnswer) {
				silent = skip("the host has stopped answering")
			}
			if !errors.Is(err, ErrInterrupted) {
				r.record(c, err)
			}
		}
	}
	if r.ledger.used {
		r.tidy(everything)
		left := r.ledger.left()
		r.record(check{name: "cleanup.complete", meaning: "Everything that this run held, booked or joined has been undone."},
			want(len(left) == 0, "left at the host: %s", strings.Join(left, "; ")))
	}
	return r.results
}

func (r *run) barred(stage stage, c check) error {
	if stage.writes && !r.Book {
		return skip("needs --book")
	}
	if c.needs == "" {
		return nil
	}
	switch needed := r.results[slices.IndexFunc(r.results, func(r Result) bool { return r.Name == c.needs })]; needed.Outcome {
	case Failed:
		return skipf("needs %s, which failed", needed.Name)
	case Skipped:
		return skip(needed.Detail)
	}
	return nil
}

func (r *run) record(c check, err error) {
	result := Result{Protocol: r.protocol, Name: c.name, Meaning: c.meaning, Outcome: Passed}
	if reason, ok := errors.AsType[skip](err); ok {
		result.Outcome, result.Detail = Skipped, plain(string(reason))
	} else if err != nil {
		result.Outcome, result.Detail = Failed, plain(err.Error())
	}
	if r.protocol == SchCP {
		result.Rule = specRule(c.name)
	}
	r.results = append(r.results, result)
	if r.Progress != nil {
		r.Progress(result)
	}
}
