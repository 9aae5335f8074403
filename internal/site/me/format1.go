package me

// format1Marker is the file that every folder of format 1 has once it has a key.
const format1Marker = "person.json"

// format1Files are the patterns of the files that are moved into the database.
var format1Files = []string{
	format1Marker, "keyapp.json", "requests.json", "unsigned.json", "agenda.json", "outside-calendars.json", "approved.json", "*.sealed",
	"history/*.json", "bookings/*.json", "limits/*.json", "pending/*.json", "assistant/errands/*.json", "assistant/meetings/*.json",
}

// format1Folders go once their files have been moved.
var format1Folders = []string{"history", "bookings", "limits", "pending", "assistant/errands", "assistant/meetings"}

// movedNote takes the marker's place. An earlier release cannot read it, and so
// stops, where it would otherwise take the folder for an empty one.
const movedNote = `"This folder has been moved into pencil.db by a newer Pencil, and needs that release."` + "\n"

func (f *Folder) isFormat1() (bool, error) {
	marker, err := os.ReadFile(f.path(format1Marker))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return string(marker) != movedNote, err
}

// moveFormat1 moves a folder of format 1 into the database. All of it goes in by one
// transaction, and no file is removed before that, so it can be interrupted anywhere.
func (f *Folder) moveFormat1(ctx context.Context, exclude func() (release func(), err error)) error {
	if old, err := f.isFormat1(); err != nil || !old {
		return err
	}
	release, excludeErr := exclude()
	if excludeErr == nil {
		defer release()
	}
	// Another process may have moved it meanwhile.
	if old, err := f.isFormat1(); err != nil || !old {
		return err
	}
	if excludeErr != nil {
		return fmt.Errorf("this folder must be moved to a new format, but %w\nStop that process, whose id is in %s if your assistant started it, and try again", excludeErr, f.path(logFile))
	}
	files, err := f.readFormat1()
	if err == nil {
		err = f.importFormat1(ctx, files)
	}
	if err != nil {
		return fmt.Errorf("move %s to the new format, which has changed none of its files: %w", f.Dir, err)
	}
	return f.removeFormat1(files)
}

func (f *Folder) readFormat1() (person.Format1, error) {
	folder, files := os.DirFS(f.Dir), person.Format1{}
	for _, pattern := range format1Files {
		names, err := fs.Glob(folder, pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if files[name], err = fs.ReadFile(folder, name); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

func (f *Folder) importFormat1(ctx context.Context, files person.Format1) error {
	// The files do not say what the clock last read, so nothing in them is given up by age for a while.
	if err := f.site.Engine.Clock().Restored(ctx); err != nil {
		return err
	}
	return f.site.Store.Atomically(ctx, Scope, func(in document.Scope) error {
		if imported, err := person.HasProfile(ctx, in); err != nil || imported {
			return err
		}
		return errors.Join(person.ImportFormat1(ctx, in, files), guest.ImportFormat1(ctx, in, files, f.site.Now()))
	})
}

func (f *Folder) removeFormat1(files person.Format1) (err error) {
	for name := range files {
		if name != format1Marker {
			err = errors.Join(err, os.RemoveAll(f.path(name)), os.RemoveAll(f.path(name+".lock")))
		}
	}
	for _, name := range format1Folders {
		err = errors.Join(err, os.RemoveAll(f.path(name)))
	}
	if err != nil {
		return fmt.Errorf("remove the files that are now in the database: %w", err)
	}
	// The marker goes last, so that the next run finishes what this one could not.
	return safefile.Write(f.path(format1Marker), []byte(movedNote))
}
