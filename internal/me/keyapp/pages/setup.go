package pages

import (
	"errors"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/me/keyapp"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

var errRepeat = errors.New("the two passphrases differ")

func (v *visit) details() (keyapp.Details, error) {
	zone := v.field("timezone")
	guest, err := typing.Guest(schcp.Guest{Name: v.field("name"), Email: v.field("email"), Phone: v.field("phone")}, typing.Home{Timezone: zone})
	return keyapp.Details{Guest: guest, Timezone: zone}, err
}

func (v *visit) setUp() error {
	var presence keyapp.Presence
	details, err := v.details()
	if v.form.Get("passphrase") != v.form.Get("again") {
		err = errRepeat
	}
	if err == nil {
		presence, err = v.app.SetUp(details, v.form.Get("passphrase"))
	}
	if err != nil {
		v.fail(err)
		return v.render("Set up", setupPage(v))
	}
	return v.offerPasskey(presence, "/welcome")
}

// offerPasskey answers the form itself, so that the ticket is in no page that a cookie could fetch.
func (v *visit) offerPasskey(presence keyapp.Presence, next string) error {
	v.signIn()
	return v.render("Add a passkey", firstPasskeyPage(v, v.hold(&pending{ticket: &presence, next: next})))
}

// upload returns the backup and the passphrase. The backup is empty if none was chosen.
func (v *visit) upload() (backup []byte, passphrase string, err error) {
	file, _, err := v.r.FormFile("backup")
	if errors.Is(err, http.ErrMissingFile) {
		return nil, v.r.FormValue("passphrase"), nil
	} else if err != nil {
		return nil, "", keystore.ErrNotBackup
	}
	defer file.Close()
	backup, err = io.ReadAll(file)
	return backup, v.r.FormValue("passphrase"), err
}

func (v *visit) restore() error {
	var presence keyapp.Presence
	backup, passphrase, err := v.upload()
	if err == nil {
		presence, err = v.app.Restore(v.r.Context(), backup, passphrase)
	}
	if err != nil {
		v.fail(err)
		return v.render("Restore", restorePage(v))
	}
	return v.offerPasskey(presence, "/welcome?restored")
}

func (v *visit) repair() error {
	backup, passphrase, err := v.upload()
	if err == nil {
		err = v.app.Repair(passphrase, backup)
	}
	if err != nil {
		v.fail(err)
		return v.render("Your folder was changed", repairPage(v))
	}
	v.signIn()
	return v.conclude("/contacts", nil, keyapp.Result{Message: "The folder is repaired. Look over your contacts and settings."}, nil)
}

func (v *visit) welcome() error {
	_, current, err := v.app.BackupState()
	if err != nil {
		return err
	}
	return v.render("Welcome", welcomePage(v, v.r.URL.Query().Has("restored"), current))
}

// relay is the command by which an assistant reaches this folder's agent.
func (v *visit) relay() []string {
	program, err := os.Executable()
	if err != nil {
		program = "pencil"
	}
	return []string{program, "mcp", "--data", v.app.Store.Dir}
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

func (v *visit) relayLine() string {
	line := "claude mcp add pencil --"
	for _, word := range v.relay() {
		if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		line += " " + word
	}
	return line
}

func (v *visit) relayConfig() (string, error) {
	type server struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}
	relay := v.relay()
	config, err := json.Marshal(map[string]map[string]server{"mcpServers": {"pencil": {relay[0], relay[1:]}}},
		jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true), jsontext.AllowInvalidUTF8(true))
	return string(config), err
}
