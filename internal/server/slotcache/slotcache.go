// Package slotcache assembles pages of free slots, and remembers their text for as
// long as the calendar stays as it is. Agents ask about the same days over and
// over, in ranges that overlap, so most of a page is a copy of what was written
// for another.
package slotcache

import (
	"slices"
	"sync"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine"
)

const (
	// A cache that is full starts afresh. What it holds lasts only until each host's next write anyway.
	budget     = 8 << 20
	sheetBytes = 256
	pieceBytes = 96
	rowBytes   = 24
	mostPieces = 256
)

// Cache holds the slots of one door, in that door's words. The zero value is ready to use.
type Cache struct {
	mu     sync.Mutex
	sheets map[string]*sheet
	size   int
}

// sheet is what has been written in answer to one question, on one state of a calendar.
type sheet struct {
	state engine.State
	// steady is when the calendar's taken time is the same as when the sheet was begun.
	steady timeline.Span
	// pieces are in order and apart. The slice is replaced, never changed.
	pieces []*piece
	size   int
}

// find returns the sheet that holds for a listing, or begins one and returns nil:
// text is worth keeping only for a question that is asked twice.
func (c *Cache) find(question []byte, l *engine.Listing) (*sheet, []*piece) {
	if s, pieces := c.current(question, l); s != nil {
		return s, pieces
	}
	begun := &sheet{state: l.State, steady: l.Steady(), size: sheetBytes + len(question)}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.sheets[string(question)]; old != nil {
		c.size -= old.size
	}
	c.size += begun.size
	if c.sheets == nil || c.size > budget {
		c.sheets, c.size = map[string]*sheet{}, begun.size
	}
	c.sheets[string(question)] = begun
	return nil, nil
}

// current returns the sheet that holds for a listing, or nil.
func (c *Cache) current(question []byte, l *engine.Listing) (*sheet, []*piece) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.sheets[string(question)]; s != nil && s.state == l.State && s.steady.Contains(l.Now()) {
		return s, s.pieces
	}
	return nil, nil
}

// keep adds a copy of a piece to a sheet, unless another call has written some of the same starts.
func (c *Cache) keep(question []byte, s *sheet, p *piece) {
	size := pieceBytes + len(p.text) + len(p.rows)*rowBytes
	if size > budget/4 {
		return
	}
	kept := &piece{p.starts, slices.Clone(p.rows), slices.Clone(p.text)}
	c.mu.Lock()
	defer c.mu.Unlock()
	i := firstAfter(s.pieces, p.starts.Start)
	if c.sheets[string(question)] != s || len(s.pieces) == mostPieces || i < len(s.pieces) && s.pieces[i].starts.Start < p.starts.End {
		return
	}
	s.pieces = slices.Concat(s.pieces[:i], []*piece{kept}, s.pieces[i:])
	s.size, c.size = s.size+size, c.size+size
	if c.size > budget {
		c.sheets, c.size = nil, 0
	}
}
