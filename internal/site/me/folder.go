package me

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A person's folder has these.
const (
	databaseFile = "pencil.db"
	keyFile      = "key.age"
	// agentFile is not sealed: the agent works while the person's key is locked,
	// and can do only what its mandates allow.
	agentFile   = "agent.json"
	tokenFile   = "assistant/token"
	receiptsDir = "receipts"
	locksDir    = "locks"

	// Scope is where the folder's one person has their documents.
	Scope = document.PersonPrefix + "me"
)

// DefaultDir is the folder of the person who runs the program.
func DefaultDir() (string, error) {
	config, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("%w; name a folder with --data", err)
	}
	return filepath.Join(config, "pencil", "me"), nil
}

// Options describe a person's folder. Only Dir is required.
type Options struct {
	Dir string
	// URL is the origin at which Open serves it: localhost, or a name under it.
	URL *url.URL
	// PublicURL, if set, is forwarded here by a tunnel or a proxy that keeps the
	// Host header. Only shared limits and the feed answer under it.
	PublicURL *url.URL
	// Client, if set, is how hosts are called.
	Client agent.Client
	// Now and Running are as for clock.New.
	Now     func() time.Time
	Running func() time.Duration
	Log     *slog.Logger
}

// Folder is a site with one person, whose key is on this computer. Several
// processes may have it open at once.
type Folder struct {
	Options
	// Owner is the person, and Guest their own agent.
	Owner *person.Person
	Guest *guest.Guest

	site *site.Site
}

// OpenFolder opens a person's folder, or starts one. It moves one of format 1 over first.
func OpenFolder(ctx context.Context, options Options) (_ *Folder, err error) {
	f := &Folder{Options: options}
	if f.Dir, err = filepath.Abs(f.Dir); err != nil {
		return nil, err
	}
	f.Log = cmp.Or(f.Log, slog.Default())
	if f.Now == nil {
		f.Now = time.Now
	}
	agentKey, err := readAgentKey(f.Dir)
	if err != nil {
		return nil, err
	}
	if err := f.moveFormat1(ctx); err != nil {
		return nil, fmt.Errorf("move %s to this release's format: %w", f.Dir, err)
	}
	if f.site, err = site.Open(ctx, f.siteOptions()); err != nil {
		return nil, err
	}
	f.wire(f.site.Store, agentKey, f.site.Engine.Sure)
	return f, nil
}

func (f *Folder) siteOptions() site.Options {
	return site.Options{Database: store.Options{Dir: f.Dir}, Now: f.Now, Running: f.Running, Log: f.Log}
}

// LookInFolder is OpenFolder for a command that needs no key. If the folder has
// none, it makes nothing there, and the person has no records.
func LookInFolder(ctx context.Context, options Options) (*Folder, error) {
	if _, err := os.Stat(filepath.Join(options.Dir, keyFile)); err == nil {
		return OpenFolder(ctx, options)
	}
	return Nobody(options), nil
}

// Nobody is a folder that has no person, and keeps nothing.
func Nobody(options Options) *Folder {
	f := &Folder{Options: options}
	f.wire(noDocuments{}, schcp.NewKey(), nil)
	return f
}

func (f *Folder) wire(documents document.Store, agentKey *schcp.PrivateKey, sure func() time.Time) {
	f.Client.Now = f.Now
	f.Owner = person.New(person.Options{
		Documents: documents, Scope: Scope, KeyFile: f.path(keyFile), ReceiptDir: f.path(receiptsDir), AgentKey: agentKey,
		Lock: f.lock, Client: f.Client, Sure: sure, URL: f.URL, PublicURL: f.PublicURL, Log: f.Log,
	})
	f.Guest = guest.New(f.Owner)
}

func (f *Folder) path(name string) string { return filepath.Join(f.Dir, filepath.FromSlash(name)) }

// lock implements person.Locker with files, which a process that dies lets go of.
// Names of one class may share a file, so that there are only so many.
func (f *Folder) lock(class, name string) (unlock func(), err error) {
	const filesEach = 64
	return safefile.Lock(filepath.Join(f.path(locksDir), fmt.Sprintf("%s-%d", class, crc32.ChecksumIEEE([]byte(name))%filesEach)))
}

// Close closes the database.
func (f *Folder) Close() error {
	if f.site == nil {
		return nil
	}
	return f.site.Close()
}

// readAgentKey returns the key of the folder's own agent, which is made on first use.
func readAgentKey(dir string) (*schcp.PrivateKey, error) {
	secret, err := readOrMake(filepath.Join(dir, agentFile), func() ([]byte, error) {
		return json.Marshal(agentKeyFile{schcp.NewKey().Export()})
	})
	if err != nil {
		return nil, err
	}
	var file agentKeyFile
	if err := json.Unmarshal(secret, &file); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", filepath.Join(dir, agentFile), err)
	}
	return schcp.ParsePrivateKey(file.Key)
}

type agentKeyFile struct {
	Key []byte `json:"key"`
}

// Token returns the bearer token for a folder's tools, which is made on first
// use. It keeps other users of the computer out, and can approve nothing.
func Token(dir string) (string, error) {
	token, err := readOrMake(filepath.Join(dir, filepath.FromSlash(tokenFile)), func() ([]byte, error) { return []byte(rand.Text()), nil })
	return string(token), err
}

// readOrMake reads a file that the first process to need it makes.
func readOrMake(path string, content func() ([]byte, error)) ([]byte, error) {
	unlock, err := safefile.Lock(path + ".lock")
	if err != nil {
		return nil, err
	}
	defer unlock()
	data, err := os.ReadFile(path)
	if len(data) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	if data, err = content(); err != nil {
		return nil, err
	}
	return data, safefile.Write(path, data)
}

// noDocuments is the store of a folder that does not exist.
type noDocuments struct{}

func (noDocuments) Scope(string) document.Scope { return document.Memory{} }

func (noDocuments) Atomically(context.Context, string, func(document.Scope) error) error {
	return person.ErrNoKey
}

func (noDocuments) HostsWith(context.Context, string) ([]string, error) { return nil, nil }
