package store

import (
	"context"
	"errors"
	"os"
	"runtime"
	"sync"

	"github.com/pencil-scheduling/pencil/internal/model"
)

// mostHeads bounds a headCache on a site that is only read.
const mostHeads = 20_000

// headCache spares each request a transaction, for as long as no process has
// committed anything to a SQLite database. It tells by the header of the log's
// index, which every commit rewrites, and which is how SQLite's own connections
// tell: https://sqlite.org/walformat.html#the_wal_index_header
type headCache struct {
	index *os.File

	mu     sync.Mutex
	header indexHeader
	heads  map[string]model.Head
}

// indexHeader has a count of the commits, the log's length and salt, and checksums.
type indexHeader [48]byte

// commits returns a number that each commit changes, if that can be known.
func (c *headCache) commits() (count [4]byte, known bool) {
	if c == nil {
		return count, false
	}
	const offset = 8
	_, err := c.index.ReadAt(count[:], offset)
	return count, err == nil
}

// head returns what read would. A nil cache remembers nothing.
func (c *headCache) head(ctx context.Context, db querier, host string) (model.Head, error) {
	var header indexHeader
	if c == nil {
		return readHead(ctx, db, selectHead, host)
	}
	// The header comes first, so that no head is older than the one it is kept under.
	if _, err := c.index.ReadAt(header[:], 0); err != nil {
		return model.Head{}, err
	}
	c.mu.Lock()
	if header != c.header || len(c.heads) >= mostHeads {
		c.header, c.heads = header, map[string]model.Head{}
	}
	head, known := c.heads[host]
	c.mu.Unlock()
	if known {
		return head, nil
	}
	head, err := readHead(ctx, db, selectHead, host)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil && header == c.header {
		c.heads[host] = head
	}
	return head, err
}

// Closing a file drops every lock that the process has on it, SQLite's too. So
// an index stays open until the last user of its database in this process is done.
var indexes = struct {
	sync.Mutex
	byPath map[string]*indexUse
}{byPath: map[string]*indexUse{}}

type indexUse struct {
	users int
	files []*os.File
}

// useIndex must come before a database's first connection, and its release after the last.
func useIndex(path string) (release func() error) {
	indexes.Lock()
	defer indexes.Unlock()
	use := indexes.byPath[path]
	if use == nil {
		use = new(indexUse)
		indexes.byPath[path] = use
	}
	use.users++
	return sync.OnceValue(func() (err error) {
		indexes.Lock()
		defer indexes.Unlock()
		if use.users--; use.users == 0 {
			delete(indexes.byPath, path)
			for _, file := range use.files {
				err = errors.Join(err, file.Close())
			}
		}
		return err
	})
}

// newHeadCache needs a connection that has read the database and stays open, or
// SQLite could replace the index. It returns nil on systems that do not promise
// that reading a file shows what was written to it through memory.
func newHeadCache(path string) (*headCache, error) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		return nil, nil
	}
	index, err := os.Open(path + "-shm")
	if err != nil {
		return nil, err
	}
	indexes.Lock()
	defer indexes.Unlock()
	indexes.byPath[path].files = append(indexes.byPath[path].files, index)
	return &headCache{index: index, heads: map[string]model.Head{}}, nil
}
