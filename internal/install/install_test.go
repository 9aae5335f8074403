package install

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func computer(t *testing.T, system string) Computer {
	return Computer{System: system, Home: t.TempDir(), Getenv: func(string) string { return "" }, Program: `/opt/Ann's "apps"/pencil`, Data: `/data/100% <é> & $ \x`}
}

func (c Computer) named(id string) Assistant {
	all := c.Assistants()
	return all[slices.IndexFunc(all, func(a Assistant) bool { return a.ID == id })]
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o640); err != nil {
		t.Fatal(err)
	}
}

func read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func TestLayouts(t *testing.T) {
	for system, files := range map[string][]string{
		"darwin":  {"Library/Application Support/Claude/claude_desktop_config.json", "Library/Application Support/Code/User/mcp.json"},
		"linux":   {".config/Claude/claude_desktop_config.json", ".config/Code/User/mcp.json"},
		"windows": {"AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json", "AppData/Roaming/Code/User/mcp.json"},
	} {
		c := computer(t, system)
		if slices.ContainsFunc(c.Assistants(), func(a Assistant) bool { return a.Found }) {
			t.Errorf("%s: an empty home has an assistant", system)
		}
		files = []string{files[0], ".claude.json", ".cursor/mcp.json", files[1], ".codex/config.toml", ".gemini/settings.json"}
		for _, file := range files {
			write(t, filepath.Join(c.Home, file), "")
		}
		for i, a := range c.Assistants() {
			changed, err := c.Connect(a)
			got, _ := a.format.get(read(filepath.Join(c.Home, files[i])), "pencil")
			if !a.Found || !changed || err != nil || got == nil || got.Command != c.Program || !slices.Equal(got.Args, []string{"mcp", "--data", c.Data}) {
				t.Errorf("%s, %+v: changed %v, %v, with %+v", system, a, changed, err, got)
			}
		}
	}
}

func TestOtherSettingsStay(t *testing.T) {
	for _, c := range []struct{ id, text, name string }{
		{"cursor", `{"z": 1e400, "mcpServers": {"b": {"command": "x"}, "a": {}}, "a": "\u00e9"}`, "pencil"},
		{"cursor", "\ufeff{\r\n\t// mine\r\n\t\"mcpServers\": { // list\r\n\t\t\"b\": {},\r\n\t},\r\n} // end", "pencil"},
		{"cursor", `{"mcpServers": {"pencil": {"command": "/Applications/Pencil.app/server", "args": ["--app"]}}}`, "pencil-scheduling"},
		{"cursor", `{"mcpServers": {"pencil": {"command": "pencil", "args": ["mcp", "https://salon.example/desk/mcp"]}}}`, "pencil-scheduling"},
		{"codex", "# mine\r\nmodel = 'x'\r\n\r\n[mcp_servers.b]\r\ncommand = \"b\"\r\n", "pencil"},
		{"codex", "\ufeffmodel = 'x' # no line end", "pencil"},
	} {
		here := computer(t, "linux")
		a, target := here.named(c.id), filepath.Join(here.Home, "dotfiles", "settings")
		write(t, target, c.text)
		write(t, filepath.Join(filepath.Dir(a.File), "other"), "")
		if err := os.Symlink(target, a.File); err != nil {
			t.Fatal(err)
		}
		for _, want := range []bool{true, false} {
			if changed, err := here.Connect(a); changed != want || err != nil {
				t.Errorf("%q: changed %v, %v", c.text, changed, err)
			}
		}
		text := strings.TrimPrefix(read(target), "\ufeff")
		if got, _ := a.format.get(text, c.name); got == nil || got.Command != here.Program || lineEnd(text) == "\r\n" && strings.Count(text, "\r") != strings.Count(text, "\n") {
			t.Errorf("%q became %q", c.text, text)
		}
		_, err := here.Disconnect(a)
		if info, _ := os.Stat(target); err != nil || read(target) != c.text || info.Mode().Perm() != 0o640 {
			t.Errorf("%q came back as %q, %v: %v", c.text, read(target), info.Mode(), err)
		}
	}
}

func TestAnEarlierEntry(t *testing.T) {
	for id, c := range map[string]struct{ text, removed string }{
		"cursor": {`{"mcpServers": {"b": {}, "pencil": {"command": "pencil", "args": ["mcp"], "env": {"K": "kept"}}}}`, `{"mcpServers": {"b": {}}}`},
		"codex":  {"[mcp_servers.pencil]\ncommand = 'pencil'\nargs = ['mcp']\n[mcp_servers.pencil.env]\nK = 'kept'\n# next\n[b]\n", "# next\n[b]\n"},
	} {
		here := computer(t, "linux")
		a := here.named(id)
		write(t, a.File, c.text)
		_, err := here.Connect(a)
		if got, _ := a.format.get(read(a.File), "pencil"); err != nil || got.Command != here.Program || !strings.Contains(read(a.File), "kept") {
			t.Errorf("%s: %v: %s", id, err, read(a.File))
		}
		if _, err := here.Disconnect(a); err != nil || read(a.File) != c.removed {
			t.Errorf("%s: %v: %q", id, err, read(a.File))
		}
	}
}

func TestUnsafeFilesAreLeft(t *testing.T) {
	for _, c := range []struct{ id, text, want string }{
		{"cursor", `{"a": `, "not valid JSON"},
		{"cursor", `[]`, "no object"},
		{"cursor", `{"mcpServers": []}`, "no object"},
		{"cursor", `{"mcpServers": {}, "mcpServers": {}}`, "twice"},
		{"cursor", "\xff\xfe{\x00}\x00", "UTF-8"},
		{"codex", "model = ", "not valid TOML"},
		{"codex", "mcp_servers = { b = { command = 'b' } }", "cannot change safely"},
	} {
		here := computer(t, "linux")
		a := here.named(c.id)
		write(t, a.File, c.text)
		if _, err := here.Connect(a); err == nil || !strings.Contains(err.Error(), c.want) || read(a.File) != c.text {
			t.Errorf("%q: %v, and the file is %q", c.text, err, read(a.File))
		}
	}
}

func TestLogin(t *testing.T) {
	for system, want := range map[string][2]string{
		"darwin":  {"Library/LaunchAgents/" + launchLabel + ".plist", "<key>RunAtLoad</key><true/>"},
		"linux":   {".config/autostart/pencil.desktop", `Exec="/opt/Ann's \\"apps\\"/pencil" "me" "--data" "/data/100%% <é> & \\$ \\\\x"`},
		"windows": {"AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Startup/Pencil.cmd", `"me" "start" "--data" "/data/100%% <é> & $ \x"`},
	} {
		c := computer(t, system)
		path := filepath.Join(c.Home, want[0])
		if _, err := c.StartAtLogin(); err != nil || !strings.Contains(read(path), want[1]) {
			t.Errorf("%s: %v: %s", system, err, read(path))
		}
		var plist struct {
			Arguments []string `xml:"dict>array>string"`
		}
		if system == "darwin" && (xml.Unmarshal([]byte(read(path)), &plist) != nil || !slices.Equal(plist.Arguments, c.arguments("me"))) {
			t.Errorf("launchd would run %q", plist.Arguments)
		}
		if changed, err := c.StopAtLogin(); !changed || err != nil || exists(path) {
			t.Errorf("%s: changed %v, %v", system, changed, err)
		}
	}
}

func TestCheck(t *testing.T) {
	for program, want := range map[string]string{
		"/home/a/.cache/go-build/1f/1f-d/pencil": "temporary", filepath.Join(resolved(t.TempDir()), "gone"): "temporary", "/opt/${x}/pencil": "misread", "/opt/a\nb": "misread",
	} {
		if err := (Computer{Program: program}).Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", program, err)
		}
	}
}
