package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"filippo.io/age"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/store"
)

type backupCmd struct {
	File      string   `arg:"" help:"The new file to write."`
	EncryptTo []string `help:"Encrypt the backup to this age public key. Repeat it for several, any of which opens it." placeholder:"age1…" sep:"none"`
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
	if err := s.Backup(ctx, c.File, recipients...); err != nil {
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
	if err := store.Restore(ctx, c.File, c.database(), identities...); err != nil {
		return err
	}
	return withEngine(ctx, c.database(), func(e *engine.Engine) error {
		if err := e.Clock().Restored(ctx); err != nil {
			return fmt.Errorf("restored, but could not put off erasure and releases: %w", err)
		}
		hosts, err := e.Hosts(ctx)
		if err != nil {
			return err
		}
		_, err = fmt.Printf("Restored %s from %s.\nNothing is erased or released until it has been served for two hours.\n", counted(len(hosts), "host"), c.File)
		return err
	})
}

func readIdentities(path string) ([]age.Identity, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return age.ParseIdentities(file)
}
