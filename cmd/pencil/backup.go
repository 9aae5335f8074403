package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"filippo.io/age"

	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/text/plural"
)

type backupCmd struct {
	File        string   `arg:"" help:"The new file to write."`
	EncryptTo   []string `help:"Encrypt the backup to this age public key. Repeat it for several, any of which opens it." placeholder:"age1…" sep:"none"`
	SkipDamaged bool     `help:"Leave out the records that are damaged, and list them. Without this, any of them fails the backup." env:"-"`
	databaseFlags
}

func (c backupCmd) Run(ctx context.Context) error {
	var recipients []age.Recipient
	for _, key := range c.EncryptTo {
		parsed, err := age.ParseRecipients(strings.NewReader(key))
		if err != nil {
			return fmt.Errorf("--encrypt-to takes a public key that begins with age1, as age-keygen prints it: %w", err)
		}
		recipients = append(recipients, parsed...)
	}
	s, err := store.Open(ctx, c.existingDatabase())
	if err != nil {
		return err
	}
	defer s.Close()
	if err := c.write(ctx, s, recipients); err != nil {
		return err
	}
	advice := "It is not encrypted: keep it secret, or use --encrypt-to."
	if len(recipients) > 0 {
		advice = "It is encrypted, and restore needs the secret key in --identity."
	}
	fmt.Printf("Wrote %s. It holds the hosts' private keys, their mail and calendar passwords, and their guests' details.\n%s\n", c.File, advice)
	// Copying reads no index, and need not notice that a table has lost rows.
	if err := s.Check(ctx); err != nil {
		return fmt.Errorf("%s may be incomplete, so keep your earlier backups: %w", c.File, err)
	}
	hasHosts, err := s.HasHosts(ctx)
	if err == nil && !hasHosts {
		fmt.Fprintln(os.Stderr, "Warning: this site has no host. If you expected some, check --data or --db, and keep your earlier backups.")
	}
	return err
}

func (c backupCmd) write(ctx context.Context, s *store.Store, recipients []age.Recipient) error {
	if !c.SkipDamaged {
		err := s.Backup(ctx, c.File, recipients...)
		if faults, ok := errors.AsType[store.Faults](err); ok {
			return fmt.Errorf("no backup was written, because %w\nKeep your earlier backups. Restore the latest of them, or save everything else "+
				"with \"pencil backup --skip-damaged\" and restore that", faults)
		}
		return err
	}
	leftOut, err := s.Salvage(ctx, c.File, recipients...)
	if err != nil || len(leftOut) == 0 {
		return err
	}
	fmt.Fprintln(os.Stderr, "Warning: these are damaged, and were left out:")
	for _, fault := range leftOut {
		if fault.Guest != "" {
			fault.What += fmt.Sprintf(", for %q", fault.Guest)
		}
		fmt.Fprintf(os.Stderr, "  %s: %v\n", fault.What, fault.Why)
	}
	fmt.Fprintln(os.Stderr, "The database itself is still damaged. Restore this backup into a new one, and enter again what was left out: its time is free there.")
	return nil
}

type restoreCmd struct {
	File     string   `arg:"" help:"A file that pencil backup wrote."`
	Identity []string `help:"A file with the age secret key that opens an encrypted backup." placeholder:"FILE" sep:"none"`
	databaseFlags
}

func (c restoreCmd) Run(ctx context.Context) error {
	var identities []age.Identity
	for _, path := range c.Identity {
		parsed, err := readIdentities(path)
		if err != nil {
			return fmt.Errorf("read the secret key in --identity: %w", err)
		}
		identities = append(identities, parsed...)
	}
	info, err := store.Restore(ctx, c.File, c.database(), identities...)
	if err != nil {
		return err
	}
	return withSite(ctx, c.database(), func(s *site.Site) error {
		if err := s.Engine.Clock().Restored(ctx); err != nil {
			return fmt.Errorf("restored, but could not put off erasure and releases: %w", err)
		}
		hosts, err := s.Engine.Hosts(ctx)
		if err != nil {
			return err
		}
		return c.report(info, len(hosts))
	})
}

func (c restoreCmd) report(info store.BackupInfo, hosts int) error {
	const layout = time.DateTime + " UTC"
	lines := []string{fmt.Sprintf("Restored %s from %s.", plural.Count(hosts, "host", "hosts"), c.File)}
	switch {
	case !info.Taken.IsZero():
		lines = append(lines, "It was taken at "+info.Taken.UTC().Format(layout)+".")
	case !info.LastWrite.IsZero():
		lines = append(lines, "It does not say when it was taken. Its last change was at "+info.LastWrite.UTC().Format(layout)+".")
	}
	if hosts > 0 {
		lines = append(lines,
			`Keys, private links and passwords are as they were then. If you have run "pencil host rotate-key --disown" since, the stolen ones are back: run it again before you serve.`,
			"Nothing is erased or released until it has been served for two hours.")
	}
	_, err := fmt.Println(strings.Join(lines, "\n"))
	if !info.Checksummed {
		fmt.Fprintln(os.Stderr, "Warning: this backup is in format 1, which has no checksum, so it was only partly checked. "+
			"A changed character in a note or a price would not be seen. Look the site over, and take a new backup.")
	}
	if hosts == 0 {
		fmt.Fprintln(os.Stderr, "Warning: this backup has no host, so there are no bookings either. If you expected some, it is of the wrong site: restore another.")
	}
	return err
}

func readIdentities(path string) ([]age.Identity, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return age.ParseIdentities(file)
}
