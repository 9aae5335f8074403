package demo

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/schcp"
)

// script is one story. It returns its evidence, or nil if nothing in it is signed.
type script struct {
	name, title string
	play        func(*story) *schcp.Evidence
}

// story is a script being played, and what it has said.
type story struct {
	*world
	script
	ctx   context.Context
	lines []line
	// mandates are those signed so far, for the evidence.
	mandates []string
}

type line struct {
	text string
	// quoted marks a text that a person was shown.
	quoted bool
}

func (w *world) tellStories(ctx context.Context) error {
	if w.clock.lag.Load() > 0 {
		if err := w.tell(ctx, pastScripts); err != nil {
			return err
		}
		w.clock.skipTo(w.Now())
	}
	return w.tell(ctx, scripts)
}

func (w *world) tell(ctx context.Context, scripts []script) error {
	for _, script := range scripts {
		s := &story{world: w, script: script, ctx: ctx}
		var evidence *schcp.Evidence
		err := attempt(func() { evidence = s.play(s) })
		w.told = append(w.told, s)
		if w.Once {
			s.print()
		}
		if err == nil && evidence != nil && w.Out != "" {
			err = s.save(evidence)
		}
		if err != nil {
			return fmt.Errorf("the story %q went wrong: %w", script.title, err)
		}
	}
	return nil
}

// mishap ends a story. A script reads as a story only without an error check
// after each line, so its steps panic with one, and attempt recovers it. The world is made in the same way.
type mishap struct{ error }

func attempt(steps func()) (err error) {
	defer func() {
		switch stopped := recover().(type) {
		case nil:
		case mishap:
			err = stopped.error
		default:
			panic(stopped)
		}
	}()
	steps()
	return nil
}

func check(err error) {
	if err != nil {
		panic(mishap{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// expect ends the story unless what it is about to say is so.
func expect[T comparable](got, want T) {
	if got != want {
		check(fmt.Errorf("expected %v, but it is %v", want, got))
	}
}

// refusal is the error of a call that the story means to be refused.
func refusal[T any](_ T, err error) *schcp.Refusal {
	refused, ok := errors.AsType[*schcp.Refusal](err)
	if !ok {
		check(errors.Join(errors.New("expected a refusal"), err))
	}
	return refused
}

func (s *story) say(format string, args ...any) {
	s.lines = append(s.lines, line{text: fmt.Sprintf(format, args...)})
}

func (s *story) quote(text string) { s.lines = append(s.lines, line{text, true}) }

func (s *story) print() {
	fmt.Fprintf(s.Output, "== %s\n", s.title)
	for _, l := range s.lines {
		if l.quoted {
			l.text = "    | " + strings.ReplaceAll(strings.TrimSpace(l.text), "\n", "\n    | ")
		}
		fmt.Fprintln(s.Output, l.text)
	}
	fmt.Fprintln(s.Output)
}

func (s *story) save(evidence *schcp.Evidence) error {
	data, err := json.Marshal(evidence, jsontext.Multiline(true))
	if err != nil {
		return err
	}
	return safefile.Write(filepath.Join(s.Out, s.name+".json"), append(data, '\n'))
}
