package keyapp

import (
	"cmp"
	"crypto/rand"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// exports has the file that was last chosen, under the hash of a secret that only its page has.
const exports document.Collection[[]byte] = "keyapp_export"

// addImporting adds the pages at which someone moves from a home to their own computer.
func (r routes) addImporting() {
	r.open("GET /import", (*visit).showImport)
	r.open("POST /import", (*visit).chooseExport)
	r.open("POST /import/finish", inTurn((*visit).finishImport))
}

func (v *visit) showImport() error { return v.Render("Move here", importPage(v)) }

func (v *visit) chooseExport() error {
	secret := rand.Text()
	file, err := v.Upload("export", person.LargestExport)
	if has, _ := v.owner.HasKey(); has {
		err = person.ErrKeyExists
	}
	if err == nil {
		_, err = person.ReadExport(file)
	}
	if err != nil {
		v.Fail(err)
		return v.showImport()
	}
	if err := exports.Put(v.Ctx, v.transient(), schcp.Hash(secret), file, v.Now.Add(person.ShownFor)); err != nil {
		return err
	}
	return v.reviewImport(secret)
}

func (v *visit) chosenExport(secret string) (*person.Records, error) {
	file, found, err := exports.Get(v.Ctx, v.transient(), schcp.Hash(secret), v.Now)
	if err != nil || !found {
		return nil, cmp.Or(err, person.ErrStale)
	}
	return person.ReadExport(file)
}

func (v *visit) reviewImport(secret string) error {
	records, err := v.chosenExport(secret)
	if err != nil {
		return err
	}
	choices, err := v.owner.Choices(v.Ctx, records, true)
	if err != nil {
		return err
	}
	v.Zone = records.Profile.Zone()
	return v.Render("Move here", importChoicesPage(v, secret, records, choices))
}

func (v *visit) finishImport() error {
	secret := v.Form.Get("export")
	records, err := v.chosenExport(secret)
	if err != nil {
		return err
	}
	var presence person.Presence
	var notes []string
	if err = errRepeat; v.Form.Get("passphrase") == v.Form.Get("again") {
		presence, err = v.beginOnce(secret, func() (presence person.Presence, err error) {
			presence, notes, err = v.owner.SetUpFromExport(v.Ctx, records, v.Form["keep"], v.Form.Get("code"), v.Form.Get("passphrase"))
			return presence, err
		})
	}
	if err != nil {
		v.Fail(err)
		return v.reviewImport(secret)
	}
	notes = append(notes, v.toldWords(), "Get a calendar under Calendar, and your contacts are told its address.")
	v.Flash = web.Flash{Tone: web.Good, Text: strings.Join(notes, " ")}
	return v.offerPasskey(presence, "/welcome")
}
