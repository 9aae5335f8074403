package terminal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pencil-scheduling/pencil/schcp"
)

// maxEvidence is many times the bundle of the largest meeting.
const maxEvidence = 8 << 20

type verifyResult struct {
	Valid bool `json:"valid"`
	// KeysChecked says that each host publishes the keys in the bundle.
	KeysChecked bool                  `json:"keys_checked"`
	Meeting     *schcp.MeetingClaims  `json:"meeting,omitzero"`
	Receipts    []schcp.ReceiptClaims `json:"receipts,omitempty"`
	// Grants are those of the passkeys that signed. Nothing shows whether one had been revoked.
	Grants []schcp.GrantClaims `json:"grants,omitempty"`
	Text   string              `json:"text"`
}

// Verify checks a receipt file or a meeting's evidence, at path or for "-" on
// standard input, and says who agreed to what. Only if online does it call anyone.
func (t *Terminal) Verify(ctx context.Context, path string, online bool) error {
	result, err := t.verify(ctx, path, online)
	if err == nil {
		return t.result(result, result.Text)
	}
	if t.JSON {
		return errors.Join(err, t.result(verifyResult{Text: err.Error()}, ""))
	}
	return err
}

func (t *Terminal) verify(ctx context.Context, path string, online bool) (result verifyResult, err error) {
	data, err := t.readFile(path)
	if err != nil {
		return result, err
	}
	bundle, err := decodeEvidence(data)
	if err != nil {
		return result, fmt.Errorf("%s is not a receipt file or an evidence bundle: %w", path, err)
	}
	evidence, err := schcp.VerifyEvidence(bundle)
	if err != nil {
		return result, fmt.Errorf("%s does not verify: %w", path, err)
	}
	// Contacts only improve the names, so a folder that cannot be read is no reason to stop.
	var names schcp.Contacts
	if profile, err := t.Guest.Person.Profile(ctx); err == nil {
		names = profile.Names()
	}
	result = verifyResult{Valid: true, KeysChecked: online, Text: evidence.Text(names)}
	if meeting := evidence.Meeting(); meeting != nil {
		result.Meeting = new(meeting.Claims())
	}
	for _, grant := range evidence.Grants() {
		result.Grants = append(result.Grants, grant.Claims())
	}
	for _, b := range evidence.Bookings() {
		result.Receipts = append(result.Receipts, b.Receipt.Claims())
		if online {
			if err := t.checkPublished(ctx, b); err != nil {
				return result, err
			}
		}
	}
	if online {
		result.Text += "\nEach host publishes those keys today."
	} else {
		result.Text += "\nOffline, nothing shows that those keys are the hosts' own (--online asks them), or who holds a person's key."
	}
	return result, nil
}

func (t *Terminal) checkPublished(ctx context.Context, b *schcp.ProvenBooking) error {
	host, err := t.Guest.Person.Client.Discover(ctx, b.Host.ID)
	if err != nil {
		return fmt.Errorf("the signatures fit the keys in the file, but %s could not be asked for its own: %w", b.Host.ID, err)
	}
	// The receipt names its offer by hash, so it vouches for that too.
	if _, err := schcp.VerifyReceipt(b.Receipt.JWS(), host.HostKeys()); err != nil {
		return fmt.Errorf("%s does not publish the key that signed in its name: the file is forged, or the host has disowned that key. "+
			"If the booking is yours, \"pencil bookings\" fetches its present receipt", b.Host.ID)
	}
	return nil
}

func (t *Terminal) readFile(path string) ([]byte, error) {
	in := t.In
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxEvidence+1))
	if len(data) > maxEvidence {
		return nil, fmt.Errorf("%s is over %d MB, which no receipt or evidence bundle is", path, maxEvidence>>20)
	}
	return bytes.TrimSpace(data), err
}

func decodeEvidence(data []byte) (bundle schcp.Evidence, err error) {
	var near struct {
		ReceiptFile string         `json:"receipt_file"`
		Receipt     jsontext.Value `json:"receipt"`
	}
	_, notBare := schcp.UnverifiedReceipt(string(data))
	switch notJSON := json.Unmarshal(data, &near); {
	case len(data) == 0:
		return bundle, errors.New("it is empty")
	case notJSON == nil && near.ReceiptFile != "":
		return bundle, fmt.Errorf("it is a command's output, which is not signed; the receipt is in %q", near.ReceiptFile)
	case notBare == nil || notJSON == nil && near.Receipt != nil:
		return bundle, errors.New("it has a receipt without the host's keys, so nothing can be checked; use the file that pencil book saved")
	}
	if err := schcp.Decode(data, &bundle); err != nil {
		return bundle, err
	}
	if bundle.Version != schcp.Version {
		return bundle, fmt.Errorf("its version is %q, and this program reads %s", bundle.Version, schcp.Version)
	}
	return bundle, nil
}
