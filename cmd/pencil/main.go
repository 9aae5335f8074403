// Pencil lets assistants arrange people's time, with the person's signature on
// every commitment. This package holds its flags and wiring, nothing else.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // A release binary may run where no zone files are installed.

	"github.com/alecthomas/kong"
)

// Exit codes. An error with an ExitCode method chooses its own.
const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	os.Exit(run(os.Args[1:]))
}

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks the command to finish; a second ends it at once.
	context.AfterFunc(ctx, stop)

	parser := kong.Must(&commands{},
		kong.Name("pencil"),
		kong.Description("Pencil lets assistants arrange people's time, with the person's signature on every commitment."),
		kong.DefaultEnvars("PENCIL"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	switch {
	case len(args) == 0:
		args = []string{"--help"}
	case args[0] == "--version":
		// As a flag of kong's it would belong to every command, and to $PENCIL_VERSION.
		args[0] = "version"
	}
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "pencil: %v\nRun \"%s --help\" for usage.\n", err, commandPath(err))
		return exitUsage
	}
	if err := command.Run(); err != nil {
		fmt.Fprintf(os.Stderr, "pencil: %v\n", err)
		var coder kong.ExitCoder
		if errors.As(err, &coder) {
			return coder.ExitCode()
		}
		return exitFailure
	}
	return 0
}

// commandPath names as much of the command as was understood before err.
func commandPath(err error) string {
	var parse *kong.ParseError
	if errors.As(err, &parse) && parse.Context != nil && parse.Context.Selected() != nil {
		return parse.Context.Selected().FullPath()
	}
	return "pencil"
}
