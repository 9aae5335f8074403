package home

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// An export may be larger than a request, so it comes in pieces.
const (
	// PieceSize is in bytes. rootkey.js has it too.
	PieceSize  = person.PieceSize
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
	// Proved is an e-mail address that their way in has shown to be theirs.
	Proved string `json:"proved,omitzero"`
}

func (u Upload) key(piece int) string {
	return schcp.Hash(fmt.Sprintln(u.Pass.Way, u.Pass.Secret, piece))
}

// KeepPiece stores one piece of an export for an hour. They count from 0.
func (hs *Homes) KeepPiece(ctx context.Context, upload Upload, number int, piece []byte) error {
	if _, err := hs.Check(ctx, upload.Pass); err != nil {
		return err
	}
	return hs.keepPiece(ctx, upload, number, piece)
}

func (hs *Homes) keepPiece(ctx context.Context, upload Upload, number int, piece []byte) error {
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
	k, h, brought, err := hs.beginMove(ctx, proof, upload, func() ([]byte, error) { return hs.uploaded(ctx, upload) })
	if err != nil {
		return review, err
	}
	review.Records = brought
	return review, hs.review(ctx, h, k, &review)
}

// beginMove calls export only once the pass and the proof are good.
func (hs *Homes) beginMove(ctx context.Context, proof Proof, upload Upload, export func() ([]byte, error)) (k rekeying, h *Home, brought *person.Records, err error) {
	admitted, err := hs.Check(ctx, upload.Pass)
	if err != nil {
		return k, nil, nil, err
	}
	kept, err := hs.prove(ctx, proof)
	if err != nil {
		return k, nil, nil, err
	}
	file, err := export()
	if err != nil {
		return k, nil, nil, err
	}
	if brought, err = person.ReadExport(file); err != nil {
		return k, nil, nil, err
	}
	profile := brought.Profile
	if profile.Principal != schcp.Principal(proof.Root) {
		return k, nil, nil, person.ErrOthersExport
	}
	m := move{
		Upload: upload, File: schcp.Hash(string(file)), Details: person.Details{Guest: profile.Details, Timezone: profile.Timezone},
		Back: kept.ID != "", Proved: admitted.Email,
	}
	if !m.Back {
		kept = newRecord()
	}
	if h, err = hs.build(kept); err != nil {
		return k, nil, nil, err
	}
	m.Calendar, err = hs.calendarToMoveTo(ctx, h, m, brought)
	return rekeying{Record: kept, Root: proof.Root.JWK(), Move: &m}, h, brought, err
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

// admit spends the pass of someone who moves here, and makes their calendar unless they bring their own. It can be done twice.
func (hs *Homes) admit(ctx context.Context, h *Home, m move, brought *person.Records, own person.Belongings) (*person.Arrival, error) {
	arrival := &person.Arrival{Records: brought, Given: own}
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
	if own.Calendar == "" {
		if arrival.Given, err = hs.provide(ctx, h.ID, person.Founded{Founding: person.Founding{Details: m.Details}, Principal: principal}); err != nil {
			return nil, err
		}
	}
	return arrival, principals.Put(ctx, hs.Engine.Documents().Scope(document.Site), schcp.Hash(principal), h.ID, time.Time{})
}
