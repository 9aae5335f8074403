package me

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/site"
)

// A folder of format 1 is moved into the database in these steps, and the next
// process to open it goes on from wherever one was interrupted:
//
//  1. Every file is read and decoded. A damaged one stops the move, with nothing changed.
//  2. The profile is set aside and a note takes its place, which stops any earlier
//     release. The files cannot change from here on.
//  3. One transaction writes all the documents.
//  4. The files are removed, and the profile that was set aside goes last.
const (
	format1Profile = "person.json"
	profileAside   = "person.json.moving"

	// movedNote is no profile, so an earlier release stops at it. It has one name
	// twice, since that is the one error in which that release prints a file's own words.
	movedNote  = `{"` + movedWords + `": 0, "` + movedWords + `": 0}` + "\n"
	movedWords = "a newer Pencil has moved this folder into pencil.db; use that release"
)

// format1Files are moved beside the profile, and so is each JSON file in format1Folders.
var (
	format1Files   = []string{"keyapp.json", "requests.json", "unsigned.json", "agenda.json", "outside-calendars.json", "approved.json", "calendar.sealed", "passkeys.sealed"}
	format1Folders = []string{"history", "bookings", "limits", "pending", "assistant/errands", "assistant/meetings"}
)

func (f *Folder) has(name string) bool {
	_, err := os.Stat(f.path(name))
	return err == nil
}

// profileToMove returns the profile of a folder that is still to be moved, or nil,
// and whether it has been set aside.
func (f *Folder) profileToMove() (profile []byte, aside bool, err error) {
	profile, err = os.ReadFile(f.path(format1Profile))
	aside = string(profile) == movedNote
	if aside {
		profile, err = os.ReadFile(f.path(profileAside))
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return profile, aside, err
	}
	if !aside && f.has(keyFile) && f.has("history") {
		// The profile was deleted. The key app offers to repair that, and the rest is worth keeping.
		return []byte("{}"), false, nil
	}
	return nil, aside, nil
}

// moveFormat1 does nothing to a folder that is not of format 1.
func (f *Folder) moveFormat1(ctx context.Context) error {
	if profile, _, err := f.profileToMove(); err != nil || profile == nil {
		return err
	}
	unlock, err := safefile.Lock(filepath.Join(f.path(locksDir), "format1"))
	if err != nil {
		return err
	}
	defer unlock()
	// Another process may have moved it meanwhile.
	profile, aside, err := f.profileToMove()
	if err != nil || profile == nil {
		return err
	}
	release, err := lockProcess(f.Dir)
	if err != nil {
		return fmt.Errorf("%w\nStop that process, whose id is in %s if your assistant started it, and try again", err, f.path(logFile))
	}
	defer release()

	files, err := f.readFormat1()
	if err != nil {
		return err
	}
	files[format1Profile] = profile
	docs := document.Memory{}
	if err := errors.Join(person.ImportFormat1(ctx, docs, files), guest.ImportFormat1(ctx, docs, files, f.Now())); err != nil {
		return fmt.Errorf("%w\nNothing has been changed. Put back a good copy of that file, or take it out of the folder, and try again", err)
	}
	if err := f.storeFormat1(ctx, files, docs, aside); err != nil {
		return err
	}
	f.Log.InfoContext(ctx, "your records are now in "+databaseFile+", which earlier releases cannot open", "folder", f.Dir)
	return f.removeFormat1(files)
}

func (f *Folder) readFormat1() (person.Format1, error) {
	names := slices.Clone(format1Files)
	for _, folder := range format1Folders {
		entries, err := os.ReadDir(f.path(folder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".json" {
				names = append(names, folder+"/"+entry.Name())
			}
		}
	}
	files := person.Format1{}
	for _, name := range names {
		content, err := os.ReadFile(f.path(name))
		if err == nil {
			files[name] = content
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

// storeFormat1 takes steps 2 and 3, unless an earlier process has.
func (f *Folder) storeFormat1(ctx context.Context, files person.Format1, docs document.Memory, aside bool) (err error) {
	options := f.siteOptions()
	// A new database begins its record of the clock at the last time that the files
	// vouch for. Nothing is then given up by age under a clock that is wrong today.
	if lastUsed := files.LastSigned(); !f.has(databaseFile) && !lastUsed.IsZero() && lastUsed.Before(f.Now()) {
		options.Now = func() time.Time { return lastUsed }
	}
	opened, err := site.Open(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, opened.Close()) }()

	stored, err := person.HasProfile(ctx, opened.Store.Scope(Scope))
	switch {
	case err != nil || stored && aside:
		return err
	case stored:
		return fmt.Errorf("%s has a person in it already, beside the files of an earlier release\n"+
			"Nothing has been changed. To go on from those files, take %[1]s out of the folder; to go on from %[1]s, take out %s and history", databaseFile, format1Profile)
	}
	if err := safefile.Write(f.path(profileAside), files[format1Profile]); err != nil {
		return err
	}
	if err := safefile.Write(f.path(format1Profile), []byte(movedNote)); err != nil {
		return err
	}
	return opened.Store.Atomically(ctx, Scope, func(in document.Scope) error {
		return document.Write(ctx, in, slices.Collect(maps.Values(docs)))
	})
}

// removeFormat1 leaves whatever else the person has put in the folder.
func (f *Folder) removeFormat1(files person.Format1) error {
	for name := range files {
		if name == format1Profile {
			continue
		}
		if err := errors.Join(os.RemoveAll(f.path(name+".lock")), os.Remove(f.path(name))); err != nil {
			return fmt.Errorf("remove the files that are now in the database: %w", err)
		}
	}
	for _, folder := range format1Folders {
		locks, _ := fs.Glob(os.DirFS(f.Dir), folder+"/*.lock") // Only a bad pattern fails.
		for _, name := range append(locks, folder) {
			_ = os.Remove(f.path(name)) // A folder that is not empty stays.
		}
	}
	return os.Remove(f.path(profileAside))
}
