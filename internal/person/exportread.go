package person

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

// The bounds of an export that is read.
const (
	// LargestExport is in bytes, before and after unpacking.
	LargestExport = 64 << 20
	longestRecord = 512 << 10
	mostRecords   = 50_000
	mostContacts  = 2000
)

// What reading an export can fail with.
var (
	ErrNotExport      = errors.New("that file is not an export of Pencil's. Choose the one whose name begins with pencil-export")
	ErrExportDamaged  = errors.New("that export is damaged or cut short; download it again")
	ErrExportTooLarge = fmt.Errorf("that export is too large: the most is %d MB, %d records and %d KB for one record", LargestExport>>20, mostRecords, longestRecord>>10)
	ErrOthersExport   = errors.New("that recovery code is not the one of the person in this export")
)

// IsBadExport reports whether an error is one of those.
func IsBadExport(err error) bool {
	return slices.ContainsFunc([]error{ErrNotExport, ErrExportDamaged, ErrExportTooLarge, ErrOthersExport}, func(bad error) bool { return errors.Is(err, bad) })
}

// ReadExport reads a file that anyone may have written. It keeps only the records that pass their checks,
// and counts the rest. Nothing vouches for the details or the contacts, so show those before importing them.
func ReadExport(file []byte) (*Records, error) {
	var text io.Reader = bytes.NewReader(bytes.TrimPrefix(file, []byte("\uFEFF")))
	// Some browsers unpack what they download.
	if unpacked, err := gzip.NewReader(bytes.NewReader(file)); err == nil {
		text = unpacked
	}
	bounded := &io.LimitedReader{R: text, N: LargestExport + 1}
	lines := bufio.NewScanner(bounded)
	lines.Buffer(nil, longestRecord)

	lines.Scan()
	r, left, err := readHeader(lines.Bytes())
	if err != nil {
		return nil, err
	}
	// A few bytes of JSON can stand for a large value, so what is kept is measured too.
	size := 0
	for lines.Scan() && bounded.N > 0 {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		var record exportRecord
		left--
		if left < 0 || json.Unmarshal(lines.Bytes(), &record) != nil {
			return nil, ErrExportDamaged
		}
		kept, err := json.Marshal(record)
		if size += len(kept); size > LargestExport {
			return nil, ErrExportTooLarge
		}
		if err != nil || !r.add(record) {
			r.Skipped++
		}
	}
	switch {
	case bounded.N <= 0 || errors.Is(lines.Err(), bufio.ErrTooLong):
		return nil, ErrExportTooLarge
	case lines.Err() != nil || left != 0:
		return nil, ErrExportDamaged
	}
	return r, nil
}

func readHeader(line []byte) (r *Records, records int, err error) {
	var header exportHeader
	err = json.Unmarshal(line, &header)
	switch {
	case strings.HasPrefix(header.Format, backupName):
		return nil, 0, errors.New("that is a backup of a key app, not an export; restore it there, with its passphrase")
	case !strings.HasPrefix(header.Format, exportName):
		return nil, 0, ErrNotExport
	case header.Format != exportFormat:
		return nil, 0, errors.New("that export is from a newer Pencil than this one")
	case header.Records > mostRecords:
		return nil, 0, ErrExportTooLarge
	case err != nil || !schcp.IsPerson(header.Principal) || header.Details.Check() != nil:
		return nil, 0, ErrExportDamaged
	case header.From != "" && !isOrigin(header.From) || header.Calendar != "" && !isOrigin(header.Calendar):
		return nil, 0, ErrExportDamaged
	}
	if header.Grant != "" {
		if grant, err := schcp.VerifyGrant(header.Grant); err != nil || grant.Claims().Issuer != header.Principal {
			return nil, 0, ErrExportDamaged
		}
	}
	profile := Profile{Principal: header.Principal, Details: header.Details.Guest, Timezone: header.Details.Timezone, Calendar: header.Calendar}
	return &Records{Saved: header.Saved, From: header.From, Grant: header.Grant, Profile: profile, Hours: header.Hours}, header.Records, nil
}

func isOrigin(address string) bool {
	origin, _, err := agent.Origin(address)
	return err == nil && origin == address && schcp.IsLine(address)
}

// add reports whether a record is of a known kind, and passes its checks.
func (r *Records) add(record exportRecord) bool {
	profile := &r.Profile
	switch {
	case record.Contact != nil && profile.mayAdd(*record.Contact):
		profile.Contacts = append(profile.Contacts, *record.Contact)
	case isOrigin(record.Host) && len(profile.Hosts) < mostHosts:
		profile.Hosts = append(profile.Hosts, record.Host)
	case record.Signature != nil && record.Signature.isBy(profile.Principal):
		r.History = append(r.History, *record.Signature)
	case record.Booking != nil && record.Booking.recheck(profile.Principal):
		r.Bookings = append(r.Bookings, *record.Booking)
	case record.News != nil && schcp.IsLine(record.News.ID) && eventWords[record.News.Event] != "":
		r.News = append(r.News, *record.News)
	case isRootsRevocation(record.Revocation, profile.Principal):
		r.Revocations = append(r.Revocations, record.Revocation)
	default:
		return false
	}
	return true
}

func (p Profile) mayAdd(contact Contact) bool {
	_, known := p.contact(contact.Principal)
	wellFormed := schcp.IsPerson(contact.Principal) && schcp.IsLine(contact.Name) && (contact.Calendar == "" || isOrigin(contact.Calendar))
	return wellFormed && !known && contact.Principal != p.Principal && len(p.Contacts) < mostContacts
}

func isRootsRevocation(jws, principal string) bool {
	revocation, err := schcp.VerifyRevocation(jws)
	return err == nil && revocation.Claims().Issuer == principal && revocation.Grant() == nil
}

// isBy checks that a principal signed each object, and takes the id and the expiry from those.
func (s *Signature) isBy(principal string) bool {
	for _, object := range []schcp.RevocationRequest{{Mandate: s.Mandate}, {Rule: s.Rule}} {
		if object.Mandate+object.Rule == "" {
			continue
		}
		signed, err := schcp.VerifyRevoked(principal, strings.Fields(object.Mandate), strings.Fields(object.Rule))
		if err != nil || len(signed) != 1 {
			return false
		}
		s.ID, s.Expires = signed[0].ID, signed[0].Expires
	}
	if contract, err := schcp.VerifyMeeting(s.Contract); s.Contract != "" && (err != nil || contract.Claims().Issuer != principal) {
		return false
	}
	if acceptance, err := schcp.VerifyAcceptance(s.Acceptance); s.Acceptance != "" && (err != nil || acceptance.Claims().Issuer != principal) {
		return false
	}
	if s.Withdrawal != nil {
		s.Withdrawal.Pending = slices.DeleteFunc(s.Withdrawal.Pending, func(host PendingHost) bool { return !isOrigin(host.URL) })
	}
	s.Hosts = slices.DeleteFunc(s.Hosts, func(host string) bool { return !isOrigin(host) })
	return schcp.IsLine(s.ID) && schcp.IsLine(string(s.Kind))
}

// recheck checks a booking's receipts, and takes from them all that they say.
func (b *Booking) recheck(principal string) bool {
	_, hostID, err := agent.Origin(b.Host)
	if err != nil || !schcp.IsLine(b.ID) || b.Signed == nil && b.USP == nil && b.Joined == nil && b.OnCalendar == nil {
		return false
	}
	if b.Signed == nil && (b.AtHost != nil || b.Superseded != nil) || b.Invitation != nil && b.OnCalendar == nil || slices.Contains(b.Superseded, nil) {
		return false
	}
	for _, signed := range append([]*agent.Booking{b.Signed, b.AtHost}, b.Superseded...) {
		if signed != nil && !(recheckReceipt(signed) && signed.ID == b.ID && signed.Keys.ID == hostID && signed.Offer.Terms.Principal == principal) {
			return false
		}
	}
	if b.Joined == nil {
		return true
	}
	if b.Joined.Booking == nil {
		return false
	}
	// Its host gives a participant no receipt, and is read again.
	b.Joined.Proposals, b.Joined.Changes, b.Joined.Meeting = nil, nil, nil
	return true
}

func recheckReceipt(b *agent.Booking) bool {
	offer, err := schcp.VerifyBookedOffer(b.Offer.JWS, b.Receipt, b.Contract, b.Keys)
	if err != nil {
		return false
	}
	checked, err := bookingOn(offer, b.Keys, keyapi.Proof{Offer: b.Offer.JWS, Contract: cmp.Or(b.Contract, b.Offer.JWS), Receipt: b.Receipt})
	if err == nil {
		*b = *checked
	}
	return err == nil
}
