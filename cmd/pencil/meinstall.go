package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/pencil-scheduling/pencil/internal/install"
	"github.com/pencil-scheduling/pencil/internal/site/me"
)

type installFlags struct {
	Assistants []string `arg:"" optional:"" enum:"claude-desktop,claude-code,cursor,vscode,codex,gemini" help:"Only these, of ${enum}."`
	DryRun     bool     `help:"Say what would change, and change nothing."`
}

// chosen returns the assistants that were named, or else those that are found.
func (f installFlags) chosen(data string) (install.Computer, []install.Assistant, error) {
	here, err := install.Here(data)
	if err != nil {
		return here, nil, err
	}
	here.DryRun = f.DryRun
	return here, slices.DeleteFunc(here.Assistants(), func(a install.Assistant) bool {
		if len(f.Assistants) > 0 {
			return !slices.Contains(f.Assistants, a.ID)
		}
		return !a.Found
	}), nil
}

// report prints what became of one file.
func (f installFlags) report(what, file, done string, changed bool, err error) {
	switch {
	case err != nil:
		fmt.Printf("%s: %s was left alone, because %v.\n", what, file, err)
	case !changed:
		fmt.Printf("%s: nothing to change.\n", what)
	case f.DryRun:
		fmt.Printf("%s: Pencil would be %s %s\n", what, done, file)
	default:
		fmt.Printf("%s: Pencil was %s %s\n", what, done, file)
	}
}

var errLeftAlone = errors.New("not everything could be changed; see above")

type meInstallCmd struct {
	installFlags
	NoStart bool `help:"Only connect assistants. Each starts Pencil when it needs it."`
}

func (c meInstallCmd) Run(ctx context.Context, own *meCmd) (failure error) {
	here, assistants, err := c.chosen(own.Data)
	if err != nil {
		return err
	}
	if err := here.Check(); err != nil {
		return err
	}
	if len(assistants) == 0 {
		fmt.Println("No assistant was found. Open yours once and run this again, or see Settings in your key app.")
	}
	var restart []string
	for _, a := range assistants {
		changed, err := here.Connect(a)
		c.report(a.Name, a.File, "added to", changed, err)
		if err != nil {
			failure = errLeftAlone
			fmt.Printf("Add this to it yourself:\n\n%s\n\n", here.Lines(a))
		} else if changed {
			restart = append(restart, a.Name)
		}
	}
	if !c.NoStart {
		changed, err := here.StartAtLogin(own.flags()...)
		c.report("Starting at login", here.LoginFile(), "added as", changed, err)
		if err != nil {
			failure = errLeftAlone
		}
	}
	if c.DryRun {
		return failure
	}
	if len(restart) > 0 {
		fmt.Printf("\nQuit and reopen %s.\n", strings.Join(restart, ", "))
	}
	if c.NoStart {
		return failure
	}
	address, err := me.Start(ctx, here.Data, here.Program, own.flags()...)
	if err != nil {
		return err
	}
	fmt.Printf("Your key app is running at %s\nOpen it to make or unlock your key. It shows when your assistant has connected, and what to ask first.\n", address)
	if term.IsTerminal(int(os.Stdout.Fd())) {
		openBrowser(here.System, address)
	}
	return failure
}

func openBrowser(system, address string) {
	opener := "xdg-open"
	switch {
	case system == "darwin":
		opener = "open"
	case system == "windows":
		opener = "explorer"
	case os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "":
		return
	}
	_ = exec.Command(opener, address).Start() // The address has been printed.
}

type meUninstallCmd struct{ installFlags }

func (c meUninstallCmd) Run(ctx context.Context, own *meCmd) (failure error) {
	here, assistants, err := c.chosen(own.Data)
	if err != nil {
		return err
	}
	for _, a := range assistants {
		changed, err := here.Disconnect(a)
		c.report(a.Name, a.File, "taken out of", changed, err)
		if err != nil {
			failure = errLeftAlone
			fmt.Println("If it has an entry for Pencil, remove that yourself.")
		}
	}
	if len(c.Assistants) > 0 {
		return failure
	}
	changed, err := here.StopAtLogin()
	c.report("Starting at login", here.LoginFile(), "removed as", changed, err)
	if err != nil {
		failure = errLeftAlone
	}
	fmt.Printf("\nYour key and records stay in %s\n", here.Data)
	if address, running := me.Find(ctx, here.Data); running {
		fmt.Printf("Your key app goes on running at %s until you restart this computer.\n", address)
	}
	return failure
}
