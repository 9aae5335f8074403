package home

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// An export may be larger than a request, so it comes in pieces.
const (
	// PieceSize is in bytes. rootkey.js has it too.
	PieceSize  = 512 << 10
	mostPieces = 32
)

// pieces are in the site's scope, under their pass and their number, so one pass has room for one file.
const pieces document.Collection[[]byte] = "home_export_piece"

var errFileTooLarge = schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonMalformed,
	"that file is too large: the most is %d MB. If it has been unpacked, choose the one that ends in .gz", mostPieces*PieceSize>>20)

// Upload names the export that someone with a pass has sent.
type Upload struct {
	Pass   Pass `json:"pass"`
	Pieces int  `json:"pieces"`
}

// move is what a rekeying has of someone who brings an export.
type move struct {
	Upload
	// File is the export's hash.
	File    string         `json:"file"`
	Details person.Details `json:"details"`
	// Calendar is the URL of the one that they are to have, and Back says that they have it from before.
	Calendar string `json:"calendar"`
	Back     bool   `json:"back,omitzero"`
}

func (u Upload) key(piece int) string {
	return schcp.Hash(fmt.Sprintln(u.Pass.Way, u.Pass.Secret, piece))
}

// KeepPiece stores one piece of an export for an hour. They count from 0.
func (hs *Homes) KeepPiece(ctx context.Context, upload Upload, number int, piece []byte) error {
	if _, err := hs.Check(ctx, upload.Pass); err != nil {
		return err
	}
	if upload.Pieces > mostPieces || number < 0 || number >= upload.Pieces || len(piece) > PieceSize {
		return errFileTooLarge
	}
	return pieces.Put(ctx, hs.Engine.Documents().Scope(document.Site), upload.key(number), piece, hs.Engine.Now().Add(joiningLife))
}

func (hs *Homes) uploaded(ctx context.Context, upload Upload) (file []byte, err error) {
	for number := range min(upload.Pieces, mostPieces) {
		piece, found, err := pieces.GetWithin(ctx, hs.Engine.Documents().Scope(document.Site), upload.key(number), hs.Engine.Now(), joiningLife)
		if err != nil || !found {
			return nil, cmp.Or[error](err, errRekeyingStale)
		}
		file = append(file, piece...)
	}
	return file, nil
}

// brought reads the very export that the person was shown.
func (hs *Homes) brought(ctx context.Context, m move) (*person.Records, error) {
	file, err := hs.uploaded(ctx, m.Upload)
	if err != nil || schcp.Hash(string(file)) != m.File {
		return nil, cmp.Or[error](err, errRekeyingStale)
	}
	return person.ReadExport(file)
}

// BeginMove reads the export of whoever has answered a Challenge. Someone who has
// had a home here gets that one back, with its calendar.
func (hs *Homes) BeginMove(ctx context.Context, proof Proof, upload Upload) (review Review, err error) {
	if _, err := hs.Check(ctx, upload.Pass); err != nil {
		return review, err
	}
	kept, err := hs.prove(ctx, proof)
	if err != nil {
		return review, err
	}
	file, err := hs.uploaded(ctx, upload)
	if err != nil {
		return review, err
	}
	if review.Records, err = person.ReadExport(file); err != nil {
		return review, err
	}
	profile := review.Records.Profile
	if profile.Principal != schcp.Principal(proof.Root) {
		return Review{}, person.ErrOthersExport
	}
	m := move{Upload: upload, File: schcp.Hash(string(file)), Details: person.Details{Guest: profile.Details, Timezone: profile.Timezone}, Back: kept.ID != ""}
	if !m.Back {
		kept = newRecord()
	}
	h, err := hs.build(kept)
	if err != nil {
		return review, err
	}
	if m.Calendar, err = hs.calendarToMoveTo(ctx, h, m, review.Records); err != nil {
		return review, err
	}
	return review, hs.review(ctx, h, rekeying{Record: kept, Root: proof.Root.JWK(), Move: &m}, &review)
}

func (hs *Homes) calendarToMoveTo(ctx context.Context, h *Home, m move, brought *person.Records) (string, error) {
	if !m.Back {
		def, err := hs.calendarOf(h.ID, brought.Profile.Principal, m.Details)
		if err != nil {
			return "", err
		}
		return def.URL, nil
	}
	// A file that knows no later passkey than this home's would only put older records in place of newer.
	here, err := h.Person.Records(ctx)
	if err != nil || brought.Serial() <= here.Serial() {
		return "", cmp.Or[error](err, ErrHasHome)
	}
	return here.Profile.Calendar, nil
}

// admit spends the pass of someone who moves here, and makes their calendar. It can be done twice.
func (hs *Homes) admit(ctx context.Context, h *Home, m move) (_ *person.Arrival, err error) {
	arrival := new(person.Arrival)
	if arrival.Records, err = hs.brought(ctx, m); err != nil {
		return nil, err
	}
	principal := arrival.Records.Profile.Principal
	made, err := hs.recordOf(ctx, principal)
	switch {
	case err != nil:
		return nil, err
	case made.ID != "" && made.ID != h.ID:
		return nil, ErrHasHome
	case made.ID == "" && m.Back:
		return nil, errRekeyingStale
	}
	if err := hs.Admissions[m.Pass.Way].Use(ctx, m.Pass.Secret, h.ID); err != nil || made.ID != "" {
		return arrival, err
	}
	if arrival.Given, err = hs.provide(ctx, h.ID, person.Founded{Founding: person.Founding{Details: m.Details}, Principal: principal}); err != nil {
		return nil, err
	}
	return arrival, principals.Put(ctx, hs.Engine.Documents().Scope(document.Site), schcp.Hash(principal), h.ID, time.Time{})
}

// movedAway reports whether the person's key has ended this home's passkey from elsewhere.
// The new place tells every host that they have used, and their calendar here is one.
func (hs *Homes) movedAway(ctx context.Context, h *Home) (bool, error) {
	profile, err := h.Person.Profile(ctx)
	if err != nil {
		return false, err
	}
	grant, err := h.Person.Device(ctx)
	if err != nil {
		return false, err
	}
	_, calendar, _ := agent.Origin(profile.Calendar) // It was checked before it was kept.
	revoked, err := hs.Engine.GrantRevoked(ctx, calendar, grant)
	if err != nil {
		return false, fmt.Errorf("%w: %w", person.ErrStorage, err)
	}
	return revoked, nil
}
