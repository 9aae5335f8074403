// Package install writes Pencil into the settings of the assistants on a person's
// computer, and into what starts when they log in. It changes files and nothing else.
package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"unicode/utf8"

	"github.com/pencil-scheduling/pencil/internal/base/safefile"
)

// Computer is one person's account on one.
type Computer struct {
	// System is a value of runtime.GOOS.
	System string
	Home   string
	Getenv func(string) string
	// Program and Data are the absolute paths of Pencil and of the person's folder.
	Program, Data string
	// DryRun reports each change without making it.
	DryRun bool
}

// Here is the computer that this process runs on.
func Here(data string) (c Computer, err error) {
	c = Computer{System: runtime.GOOS, Getenv: os.Getenv, Data: data}
	if c.Program, err = os.Executable(); err != nil {
		return c, err
	}
	// A package manager's link outlives the versioned file that it leads to.
	if link, err := exec.LookPath(filepath.Base(c.Program)); err == nil && filepath.IsAbs(link) && resolved(link) == resolved(c.Program) {
		c.Program = link
	}
	c.Home, err = os.UserHomeDir()
	return c, err
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

var (
	builtToRun = regexp.MustCompile(`[/\\]go-build\d*[/\\]`)
	// Several assistants put a variable's value in place of $NAME or ${NAME}, and have no way to escape it.
	notText = regexp.MustCompile(`\$[{\w]|\pC`)
)

// Check says why settings that name the program and the folder would not work.
func (c Computer) Check() error {
	if builtToRun.MatchString(c.Program) || strings.HasPrefix(resolved(c.Program), resolved(os.TempDir())+string(filepath.Separator)) {
		return errors.New(`this copy of Pencil is in a temporary folder, and will be gone when an assistant looks for it. ` +
			`Move the program to a folder where it can stay, and use that copy. From source, "go install ./cmd/pencil" does that`)
	}
	for _, path := range []string{c.Program, c.Data} {
		if notText.MatchString(path) || !utf8.ValidString(path) {
			return fmt.Errorf("assistants would misread the path %q; use a folder without a dollar sign or an unprintable character in its name", path)
		}
	}
	return nil
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

// Command is Pencil's command line for the person's folder, as typed in a terminal, or in PowerShell on Windows.
func (c Computer) Command(words ...string) string {
	quote, line := strings.NewReplacer("'", `'\''`), []string{}
	if c.System == "windows" {
		quote, line = strings.NewReplacer("'", "''", "’", "’’", "‘", "‘‘"), []string{"&"}
	}
	for _, word := range c.arguments(words...) {
		if !plainWord.MatchString(word) {
			word = "'" + quote.Replace(word) + "'"
		}
		line = append(line, word)
	}
	return strings.Join(line, " ")
}

func (c Computer) arguments(words ...string) []string {
	return append(append([]string{c.Program}, words...), "--data", c.Data)
}

// settingsDir is where the system has programs keep their settings.
func (c Computer) settingsDir() string {
	switch c.System {
	case "darwin":
		return filepath.Join(c.Home, "Library", "Application Support")
	case "windows":
		return c.dir("APPDATA", "AppData", "Roaming")
	}
	return c.dir("XDG_CONFIG_HOME", ".config")
}

// dir is the folder that a variable names, or else one in the home folder.
func (c Computer) dir(variable string, inHome ...string) string {
	if named := c.Getenv(variable); filepath.IsAbs(named) {
		return named
	}
	return filepath.Join(c.Home, filepath.Join(inHome...))
}

// edit gives change the file's text, which is empty if there is no file. It keeps
// a link to the file, its permissions and a byte order mark.
func (c Computer) edit(path string, change func(string) (string, error)) (changed bool, err error) {
	const mark = "\ufeff"
	path = resolved(path)
	mode := fs.FileMode(0o600)
	var before []byte
	if info, err := os.Lstat(path); err == nil {
		if !info.Mode().IsRegular() {
			return false, errors.New("it is a folder, or a link that leads nowhere")
		}
		mode = info.Mode().Perm()
		if before, err = os.ReadFile(path); err != nil {
			return false, err
		}
	}
	if !utf8.Valid(before) || bytes.IndexByte(before, 0) >= 0 {
		return false, errors.New("it is not saved as UTF-8")
	}
	text, marked := strings.CutPrefix(string(before), mark)
	after, err := change(text)
	switch {
	case err != nil || after == text:
		return false, err
	case mode&0o200 == 0:
		return false, errors.New("it is read-only")
	case c.DryRun:
		return true, nil
	case marked:
		after = mark + after
	}
	if err := safefile.Write(path, []byte(after)); err != nil {
		return false, err
	}
	return true, os.Chmod(path, mode)
}

// lineEnd is the one that a text uses.
func lineEnd(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
