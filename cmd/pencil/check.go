package main

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/conformance"
)

type checkCmd struct {
	URL     string `arg:"" help:"The host's address."`
	Book    bool   `help:"Also hold, book, move and cancel a far-off time. Ask the host first, unless it is yours." env:"-"`
	JSON    bool   `help:"Print the report as JSON." name:"json"`
	Profile string `help:"A USP platform profile that the host can fetch (default: the host's own for guests)." placeholder:"URL"`
}

func (checkCmd) Help() string {
	return "It fails if any check does. Without --book it holds and books nothing. With it, whatever it makes is undone, " +
		"also after a failure or Ctrl-C.\n\n  pencil check salon.example --book"
}

func (c checkCmd) Validate() error {
	if u, err := url.Parse(c.Profile); c.Profile != "" && (err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http") {
		return fmt.Errorf("--profile needs a URL, such as https://agent.example/profile.json, not %q", c.Profile)
	}
	return nil
}

func (c checkCmd) Run(ctx context.Context) error {
	options := conformance.Options{Book: c.Book, Profile: c.Profile}
	if !c.JSON {
		options.Progress = func(result conformance.Result) { fmt.Println(result) }
	}
	// A reader that goes away, as head does, must not end the run before it has tidied up.
	signal.Ignore(syscall.SIGPIPE)
	defer context.AfterFunc(ctx, func() {
		fmt.Fprintln(os.Stderr, "Undoing what was made. A second Ctrl-C would leave it at the host.")
	})()
	report, err := conformance.Run(ctx, c.URL, options)
	if report == nil {
		return err
	}
	if c.JSON {
		err = cmp.Or(err, json.MarshalWrite(os.Stdout, report, jsontext.Multiline(true)))
		fmt.Println()
	} else {
		fmt.Println("\n" + report.Summary())
	}
	return cmp.Or(report.Err(), err)
}
