package install

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Assistant is a program that can call Pencil's tools, as it is on one computer.
type Assistant struct {
	// ID is how the person names it in a command.
	ID, Name string
	// File has its settings, and may not exist yet.
	File string
	// Found is true if it has been used on this computer.
	Found bool

	format format
}

// A format edits one kind of settings file. It changes no byte outside the entry that it is given the name of.
type format interface {
	// get returns nil if there is no such entry.
	get(text, name string) (*server, error)
	// put changes only the command and the arguments of an entry that is there.
	put(text, name string, s server) (string, error)
	remove(text, name string) (string, error)
}

// server is an entry in an assistant's settings.
type server struct {
	Command string   `json:"command" toml:"command"`
	Args    []string `json:"args" toml:"args"`
}

// Assistants lists those that Pencil knows.
func (c Computer) Assistants() []Assistant {
	in := func(id, name, dir, file string, f format) Assistant {
		return Assistant{id, name, filepath.Join(dir, file), exists(dir), f}
	}
	usual := jsonSettings{list: "mcpServers"}
	code := in("claude-code", "Claude Code", c.dir("CLAUDE_CONFIG_DIR"), ".claude.json", jsonSettings{list: "mcpServers", typed: true})
	code.Found = exists(code.File) || exists(c.dir("CLAUDE_CONFIG_DIR", ".claude"))
	return []Assistant{
		in("claude-desktop", "Claude Desktop", c.claudeDesktopDir(), "claude_desktop_config.json", usual),
		code,
		in("cursor", "Cursor", filepath.Join(c.Home, ".cursor"), "mcp.json", usual),
		in("vscode", "VS Code", filepath.Join(c.settingsDir(), "Code", "User"), "mcp.json", jsonSettings{list: "servers", typed: true}),
		in("codex", "Codex", c.dir("CODEX_HOME", ".codex"), "config.toml", tomlSettings{}),
		in("gemini", "Gemini CLI", filepath.Join(c.dir("GEMINI_CLI_HOME"), ".gemini"), "settings.json", usual),
	}
}

// claudeDesktopDir prefers the packaged Windows app's own folder, which hides the usual one from it.
func (c Computer) claudeDesktopDir() string {
	if c.System == "windows" {
		packages := filepath.Join(c.dir("LOCALAPPDATA", "AppData", "Local"), "Packages")
		all, _ := os.ReadDir(packages) // Then it is not packaged.
		for _, entry := range all {
			if dir := filepath.Join(packages, entry.Name(), "LocalCache", "Roaming", "Claude"); strings.HasPrefix(entry.Name(), "Claude_") && exists(dir) {
				return dir
			}
		}
	}
	return filepath.Join(c.settingsDir(), "Claude")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// entryNames has a second name for where another product, or a desk's tools, took the first.
var entryNames = []string{"pencil", "pencil-scheduling"}

func (c Computer) server() server { return server{c.Program, c.arguments("mcp")[1:]} }

// isRelay reports whether an entry runs "pencil mcp" for a person's own folder.
func (c Computer) isRelay(s *server) bool {
	ours := s.Command == c.Program || strings.Contains(strings.ToLower(filepath.Base(s.Command)), "pencil")
	return ours && len(s.Args) > 0 && s.Args[0] == "mcp" && (len(s.Args) == 1 || strings.HasPrefix(s.Args[1], "--data"))
}

// Connect puts Pencil in an assistant's settings. After an error the file is as it was.
func (c Computer) Connect(a Assistant) (changed bool, err error) {
	want := c.server()
	return c.edit(a.File, func(text string) (string, error) {
		var free []string
		for _, name := range entryNames {
			switch has, err := a.format.get(text, name); {
			case err != nil:
				return "", err
			case has == nil:
				free = append(free, name)
			case has.Command == want.Command && slices.Equal(has.Args, want.Args):
				return text, nil
			case c.isRelay(has):
				return a.format.put(text, name, want)
			}
		}
		if len(free) == 0 {
			return "", errors.New("other entries have Pencil's names")
		}
		return a.format.put(text, free[0], want)
	})
}

// Disconnect takes Pencil out of an assistant's settings.
func (c Computer) Disconnect(a Assistant) (changed bool, err error) {
	return c.edit(a.File, func(text string) (string, error) {
		for _, name := range entryNames {
			has, err := a.format.get(text, name)
			if has != nil && c.isRelay(has) {
				text, err = a.format.remove(text, name)
			}
			if err != nil {
				return "", err
			}
		}
		return text, nil
	})
}

// Lines are an assistant's settings with only Pencil in them, to paste by hand.
func (c Computer) Lines(a Assistant) string {
	text, _ := a.format.put("", entryNames[0], c.server()) // Nothing in an empty text can be misread.
	return strings.TrimSpace(text)
}
