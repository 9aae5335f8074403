package web

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Flash is what an action leaves for the page that it redirects to. It is shown
// once, and is in no address, so no link can put words on a page.
//
// A short one travels in a cookie. One that is long, or has a Secret or a Form,
// waits in the visit's Store, encrypted with a key that only the cookie has.
type Flash struct {
	Tone Tone   `json:"tone,omitzero"`
	Text string `json:"text,omitzero"`
	// About is for the door: the id of what was changed, or the name of a download that is ready.
	About string `json:"about,omitzero"`
	// Secret is shown for copying.
	Secret string `json:"secret,omitzero"`
	// Form fills in that page's form again, but for its passwords.
	Form url.Values `json:"form,omitempty"`
}

// flashEnvelope is the cookie's value. It has either the flash or the key to it.
type flashEnvelope struct {
	Path  string `json:"path"`
	Flash Flash  `json:"flash,omitzero"`
	Key   []byte `json:"key,omitzero"`
}

const (
	flashCookie = "pencil_flash"
	flashLife   = 5 * time.Minute
	// longestFlash keeps the cookie within the 4 KB that browsers take.
	longestFlash = 2000

	flashes document.Collection[[]byte] = "flash"
)

// RedirectWith is Redirect to a page of this door, which then shows the flash.
func (v *Visit) RedirectWith(address string, flash Flash) error {
	if err := v.LeaveFlash(address, flash); err != nil {
		return err
	}
	return v.Redirect(address)
}

// LeaveFlash is RedirectWith for a script's call, after which the script goes to the address.
func (v *Visit) LeaveFlash(address string, flash Flash) error {
	next, err := url.Parse(address)
	if err != nil {
		return fmt.Errorf("redirect: %w", err)
	}
	flash.Form = WithoutPasswords(flash.Form)
	encoded := encodeFlash(flash)
	envelope := flashEnvelope{Path: next.Path, Flash: flash}
	if flash.Secret != "" || len(flash.Form) > 0 || len(encoded) > longestFlash {
		key, err := v.storeFlash(encoded)
		if err != nil {
			return fmt.Errorf("keep a note for the next page: %w", err)
		}
		envelope = flashEnvelope{Path: next.Path, Key: key}
	}
	v.SetCookie(flashCookie, base64.RawURLEncoding.EncodeToString(encodeFlash(envelope)), flashLife)
	return nil
}

// RedirectWithError leads back to a form's page, which shows the error and what was typed.
func (v *Visit) RedirectWithError(address string, form url.Values, err error) error {
	return v.RedirectWith(address, Flash{Tone: Bad, Text: v.Explain(err).Text, Form: form})
}

// TakeFlash sets Flash, and Form, to what was left for this page. A page that
// fetches itself to stay fresh takes nothing.
func (v *Visit) TakeFlash() error {
	if v.R.Method != http.MethodGet || v.Polling() {
		return nil
	}
	var envelope flashEnvelope
	encoded, err := base64.RawURLEncoding.DecodeString(v.Cookie(flashCookie))
	if err != nil || json.Unmarshal(encoded, &envelope) != nil || envelope.Path != v.R.URL.Path {
		return nil
	}
	v.DeleteCookie(flashCookie)
	v.Flash = envelope.Flash
	if len(envelope.Key) == flashKeySize && v.Store != nil {
		if v.Flash, err = v.takeStoredFlash(envelope.Key); err != nil {
			return fmt.Errorf("read the note for this page: %w", err)
		}
		v.Form = v.Flash.Form
	}
	return nil
}

func encodeFlash(value any) []byte {
	encoded, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true)) // Strings and bytes always encode.
	return encoded
}

const flashKeySize = 32

func flashCipher(key []byte) cipher.AEAD {
	// Neither can fail for a key of flashKeySize.
	block, _ := aes.NewCipher(key)
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

func (v *Visit) storeFlash(encoded []byte) (key []byte, err error) {
	if v.Store == nil {
		return nil, errors.New("the visit has no store")
	}
	key = make([]byte, flashKeySize)
	_, _ = rand.Read(key) // It never returns an error.
	sealed := flashCipher(key).Seal(nil, nil, encoded, nil)
	return key, flashes.Put(v.Ctx, v.Store, schcp.Hash(string(key)), sealed, v.Now.Add(flashLife))
}

// takeStoredFlash returns an empty flash if this one has expired or was shown already.
func (v *Visit) takeStoredFlash(key []byte) (flash Flash, err error) {
	id := schcp.Hash(string(key))
	sealed, found, err := flashes.Get(v.Ctx, v.Store, id, v.Now)
	if err != nil || !found {
		return flash, err
	}
	if err := flashes.Delete(v.Ctx, v.Store, id); err != nil {
		return flash, err
	}
	encoded, err := flashCipher(key).Open(nil, nil, sealed, nil)
	if err != nil {
		return flash, err
	}
	err = json.Unmarshal(encoded, &flash)
	return flash, err
}
