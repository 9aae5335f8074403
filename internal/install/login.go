package install

import (
	"html"
	"os"
	"path/filepath"
	"strings"
)

const launchLabel = "io.github.pencil-scheduling.me"

// LoginFile is what the system reads when the person logs in.
func (c Computer) LoginFile() string {
	switch c.System {
	case "darwin":
		return filepath.Join(c.Home, "Library", "LaunchAgents", launchLabel+".plist")
	case "windows":
		return filepath.Join(c.settingsDir(), "Microsoft", "Windows", "Start Menu", "Programs", "Startup", "Pencil.cmd")
	}
	return filepath.Join(c.settingsDir(), "autostart", "pencil.desktop")
}

// StartAtLogin has "pencil me" run with flags from the next login on.
func (c Computer) StartAtLogin(flags ...string) (changed bool, err error) {
	var text string
	switch serve := append(c.arguments("me"), flags...); c.System {
	case "darwin":
		text = launchAgent(serve)
	case "windows":
		// Run directly, it would keep a console window open.
		text = batchFile(append(c.arguments("me", "start"), flags...))
	default:
		text = desktopEntry(serve)
	}
	return c.edit(c.LoginFile(), func(string) (string, error) { return text, nil })
}

// StopAtLogin undoes StartAtLogin.
func (c Computer) StopAtLogin() (changed bool, err error) {
	if found := exists(c.LoginFile()); !found || c.DryRun {
		return found, nil
	}
	return true, os.Remove(c.LoginFile())
}

func launchAgent(command []string) string {
	return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>` + launchLabel + `</string>
  <key>ProgramArguments</key><array>` + wrapEach(command, "<string>", html.EscapeString, "</string>") + `</array>
  <key>RunAtLoad</key><true/>
</dict>
</plist>
`
}

// batchFile switches to UTF-8 before the line with the paths is read.
func batchFile(command []string) string {
	return "@echo off\r\nchcp 65001 >nul\r\n" + wrapEach(command, `"`, strings.NewReplacer("%", "%%").Replace, `"`) + "\r\n"
}

// desktopEntry escapes twice: for a quoted argument, and then for a value in the file.
func desktopEntry(command []string) string {
	escape := strings.NewReplacer(`\`, `\\\\`, `"`, `\\"`, "`", "\\\\`", `$`, `\\$`, `%`, `%%`)
	return "[Desktop Entry]\nType=Application\nName=Pencil\nComment=Your key app\nExec=" + wrapEach(command, `"`, escape.Replace, `"`) + "\n"
}

func wrapEach(words []string, before string, escape func(string) string, after string) string {
	wrapped := make([]string, len(words))
	for i, word := range words {
		wrapped[i] = before + escape(word) + after
	}
	return strings.Join(wrapped, " ")
}
