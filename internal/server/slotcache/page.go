package slotcache

import (
	"sort"
	"sync"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine"
)

// Position is a slot's place in a listing: by start, and then by a rank that the door gives.
type Position struct {
	Start timeline.Instant
	Rank  int
}

// piece is the text of every slot that has one of its starts, each after a comma.
type piece struct {
	starts timeline.Span
	rows   []row
	text   []byte
}

type row struct {
	Position
	offset int
}

// firstAfter finds the first piece that is not over at an instant.
func firstAfter(pieces []*piece, at timeline.Instant) int {
	return sort.Search(len(pieces), func(i int) bool { return pieces[i].starts.End > at })
}

func (p *piece) firstRowFrom(at timeline.Instant) int {
	return sort.Search(len(p.rows), func(i int) bool { return p.rows[i].Start >= at })
}

func (p *piece) offset(row int) int {
	if row == len(p.rows) {
		return len(p.text)
	}
	return p.rows[row].offset
}

// Draft is where a door writes the slots that are not remembered.
type Draft struct {
	// Text is for the door to append to.
	Text     []byte
	piece    piece
	wanted   int
	question []byte
}

var drafts = sync.Pool{New: func() any { return new(Draft) }}

// Begin comes before each slot's text. Once it reports false, no more are wanted.
func (d *Draft) Begin(at Position) bool {
	// A piece must not end between two slots with the same start.
	if rows := d.piece.rows; len(rows) >= d.wanted && rows[len(rows)-1].Start != at.Start {
		d.piece.starts.End = at.Start
		return false
	}
	d.piece.rows = append(d.piece.rows, row{at, len(d.Text)})
	d.Text = append(d.Text, ',')
	return true
}

// A Writer writes the listing's slots that have one of these starts, in order. The
// text must depend on nothing but the listing's queries and its host's definition.
type Writer func(d *Draft, starts timeline.Span)

func (d *Draft) fill(write Writer, starts timeline.Span, wanted int) *piece {
	d.piece, d.Text, d.wanted = piece{starts: starts, rows: d.piece.rows[:0]}, d.Text[:0], wanted
	write(d, starts)
	d.piece.text = d.Text
	return &d.piece
}

// AppendPage appends up to limit of a listing's slots, with commas between, leaving
// out those at from's start that rank before it. If more follow, next is the first.
func (c *Cache) AppendPage(out []byte, l *engine.Listing, from Position, limit int, write Writer) (_ []byte, next *Position) {
	d := drafts.Get().(*Draft)
	defer drafts.Put(d)
	d.question = l.AppendQuestion(d.question[:0])
	sheet, pieces := c.find(d.question, l)
	comma := len(",")
	for rest := l.Starts(); !rest.Empty(); {
		var p *piece
		if i := firstAfter(pieces, rest.Start); i < len(pieces) && pieces[i].starts.Start <= rest.Start {
			p = pieces[i]
		} else {
			gap := rest
			if i < len(pieces) {
				gap.End = min(gap.End, pieces[i].starts.Start)
			}
			p = d.fill(write, gap, limit+1)
			if sheet != nil {
				c.keep(d.question, sheet, p)
			}
		}
		first, end := p.firstRowFrom(rest.Start), p.firstRowFrom(rest.End)
		for first < end && p.rows[first].Start == from.Start && p.rows[first].Rank < from.Rank {
			first++
		}
		last := min(end, first+limit)
		if last > first {
			out, comma = append(out, p.text[p.offset(first)+comma:p.offset(last)]...), 0
		}
		if last < end {
			return out, new(p.rows[last].Position)
		}
		limit, rest.Start = limit-(last-first), p.starts.End
	}
	return out, nil
}
