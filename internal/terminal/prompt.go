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

	"github.com/pencil-scheduling/pencil/internal/me/keystore"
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

func (g *Guest) input() *lineReader {
	if g.lines == nil {
		g.lines = &lineReader{Scanner: bufio.NewScanner(g.In), terminal: -1}
		if file, ok := g.In.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
			g.lines.terminal = int(file.Fd())
		}
	}
	return g.lines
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
func (g *Guest) ask(ctx context.Context, question string, secret bool) (string, error) {
	in := g.input()
	fmt.Fprint(g.Dialogue, question, " ")
	if secret || !in.typed() {
		defer fmt.Fprintln(g.Dialogue)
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
func patiently[T any](g *Guest, try func() (T, error), slips ...error) (T, error) {
	for tries := 1; ; tries++ {
		value, err := try()
		slipped := false
		for _, slip := range slips {
			slipped = slipped || errors.Is(err, slip)
		}
		if !slipped || tries == 3 || !g.input().typed() {
			return value, err
		}
		g.say("Try again: %v.", err)
	}
}

func (g *Guest) unlock(ctx context.Context) (*keystore.Key, error) {
	return patiently(g, func() (*keystore.Key, error) {
		passphrase, err := g.ask(ctx, "Passphrase:", true)
		if err != nil {
			return nil, err
		}
		return g.Store.Unlock(passphrase)
	}, keystore.ErrWrongPassphrase)
}

var errMismatch = errors.New("the two passphrases differ")

func (g *Guest) createKey(ctx context.Context) (*keystore.Key, error) {
	return patiently(g, func() (*keystore.Key, error) {
		passphrase, err := g.ask(ctx, fmt.Sprintf("Choose a passphrase (%d characters or more):", keystore.MinPassphrase), true)
		if err != nil {
			return nil, err
		}
		again, err := g.ask(ctx, "The same again:", true)
		if err != nil {
			return nil, err
		}
		if again != passphrase {
			return nil, errMismatch
		}
		return g.Store.Create(passphrase)
	}, errMismatch, keystore.ErrShortPassphrase)
}

func (g *Guest) show(consent *keystore.Consent) {
	g.say("\n  %s\n", strings.ReplaceAll(consent.Text(), "\n", "\n  "))
}

// sign shows the exact text, and signs it only after a yes and the passphrase.
func (g *Guest) sign(ctx context.Context, consent *keystore.Consent, remarks ...string) (keystore.Signature, error) {
	g.show(consent)
	for _, remark := range remarks {
		g.say("%s", remark)
	}
	answer, err := g.ask(ctx, "Do you agree? Type yes or no:", false)
	if err != nil {
		return keystore.Signature{}, err
	}
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "yes" && answer != "y" {
		return keystore.Signature{}, errNoYes
	}
	key, err := g.unlock(ctx)
	if err != nil {
		return keystore.Signature{}, err
	}
	return key.Sign(consent)
}
