package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/pencil-scheduling/pencil/internal/person"
)

var (
	errNoInput     = errors.New("standard input ended before the question was answered")
	errInterrupted = errors.New("interrupted")
	errNoYes       = errors.New("you did not say yes")
)

// lineReader reads answers from a terminal, or from whatever else is on standard input.
type lineReader struct {
	*bufio.Scanner
	// terminal is the descriptor, or -1 if the answers are not being typed.
	terminal int
}

func (t *Terminal) input() *lineReader {
	if t.lines == nil {
		t.lines = &lineReader{Scanner: bufio.NewScanner(t.In), terminal: -1}
		if file, ok := t.In.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
			t.lines.terminal = int(file.Fd())
		}
	}
	return t.lines
}

func (in *lineReader) typed() bool { return in.terminal >= 0 }

func (in *lineReader) read(secret bool) (string, error) {
	if secret && in.typed() {
		line, err := term.ReadPassword(in.terminal)
		if errors.Is(err, io.EOF) {
			err = errNoInput
		}
		return string(line), err
	}
	if !in.Scan() {
		return "", errors.Join(errNoInput, in.Err())
	}
	return strings.TrimPrefix(in.Text(), "\ufeff"), nil
}

// ask reads one line, without echo if it is a secret.
func (t *Terminal) ask(ctx context.Context, question string, secret bool) (string, error) {
	in := t.input()
	fmt.Fprint(t.Dialogue, question, " ")
	if secret || !in.typed() {
		defer fmt.Fprintln(t.Dialogue)
	}
	// An interrupt leaves the read behind, and with it the job of turning echo back on.
	if state, err := term.GetState(in.terminal); err == nil {
		defer func() { _ = term.Restore(in.terminal, state) }()
	}
	type answer struct {
		line string
		err  error
	}
	answered := make(chan answer, 1)
	go func() {
		line, err := in.read(secret)
		answered <- answer{line, err}
	}()
	select {
	case <-ctx.Done():
		return "", errInterrupted
	case a := <-answered:
		return a.line, a.err
	}
}

// patiently gives someone who types three tries at what they can mistype.
func patiently[T any](t *Terminal, try func() (T, error), slips ...error) (T, error) {
	for tries := 1; ; tries++ {
		value, err := try()
		slipped := false
		for _, slip := range slips {
			slipped = slipped || errors.Is(err, slip)
		}
		if !slipped || tries == 3 || !t.input().typed() {
			return value, err
		}
		t.say("Try again: %v.", err)
	}
}

func (t *Terminal) signWithPassphrase(ctx context.Context, consent *person.Consent) error {
	_, err := patiently(t, func() (person.Result, error) {
		passphrase, err := t.ask(ctx, "Passphrase:", true)
		if err != nil {
			return person.Result{}, err
		}
		return t.Guest.Person.Approve(ctx, consent, person.PassphraseAtTerminal(passphrase))
	}, person.ErrWrongPassphrase)
	return err
}

var errMismatch = errors.New("the two passphrases differ")

func (t *Terminal) createKey(ctx context.Context) (person.Presence, error) {
	return patiently(t, func() (person.Presence, error) {
		passphrase, err := t.ask(ctx, fmt.Sprintf("Choose a passphrase (%d characters or more):", person.MinPassphrase), true)
		if err != nil {
			return person.Presence{}, err
		}
		again, err := t.ask(ctx, "The same again:", true)
		if err != nil {
			return person.Presence{}, err
		}
		if again != passphrase {
			return person.Presence{}, errMismatch
		}
		return t.Guest.Person.CreateKey(ctx, passphrase)
	}, errMismatch, person.ErrShortPassphrase)
}

func (t *Terminal) show(consent *person.Consent) {
	t.say("\n  %s\n", strings.ReplaceAll(consent.Text, "\n", "\n  "))
}

func (t *Terminal) askForYes(ctx context.Context) error {
	answer, err := t.ask(ctx, "Do you agree? Type yes or no:", false)
	if err != nil {
		return err
	}
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "yes" && answer != "y" {
		return errNoYes
	}
	return nil
}
