package keystore

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/pencil-scheduling/pencil/internal/base/safefile"
)

// readAll reads every record in one of the store's folders. What they point to is
// shared with later calls, and must not be changed.
func readAll[T any](s *Store, folder string) ([]T, error) {
	files, err := os.ReadDir(s.path(folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	records := make([]T, 0, len(files))
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), ".json") {
			continue
		}
		record, err := readFile[T](s.decoded.cache(), s.path(folder, file.Name()))
		if err != nil {
			return nil, err
		}
		if record != nil {
			records = append(records, *record)
		}
	}
	return records, nil
}

// decodedFiles spares a long-running key app from decoding a person's whole past for each call.
type decodedFiles struct {
	once  sync.Once
	files *otter.Cache[string, decodedFile]
}

type decodedFile struct {
	info   fs.FileInfo
	record any
}

func (d *decodedFiles) cache() *otter.Cache[string, decodedFile] {
	const mostBytes = 32 << 20
	d.once.Do(func() {
		d.files = otter.Must(&otter.Options[string, decodedFile]{
			MaximumWeight: mostBytes, Weigher: func(_ string, f decodedFile) uint32 { return uint32(min(f.info.Size(), mostBytes)) + 500 },
		})
	})
	return d.files
}

// coarsestStamp is the most by which a file system rounds a file's time. A file
// that is younger could be written again and look the same.
const coarsestStamp = 2 * time.Second

// readFile returns nil if there is no such file. Other processes write the folder
// too, so it looks at the file each time.
func readFile[T any](cache *otter.Cache[string, decodedFile], path string) (*T, error) {
	// Files are stamped by the real clock, not the store's.
	now := time.Now()
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if known, ok := cache.GetIfPresent(path); ok && os.SameFile(known.info, info) && known.info.Size() == info.Size() && known.info.ModTime().Equal(info.ModTime()) {
		return known.record.(*T), nil
	}
	record := new(T)
	if found, err := safefile.ReadJSON(path, record); err != nil || !found {
		return nil, err
	}
	if now.Sub(info.ModTime()) > coarsestStamp {
		cache.Set(path, decodedFile{info, record})
	}
	return record, nil
}
