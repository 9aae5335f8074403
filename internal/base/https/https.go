// Package https supplies a server's certificates: from files, or from an ACME
// certificate authority for the names that the site serves.
package https

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"

	"github.com/pencil-scheduling/pencil/internal/base/document"
)

// Options say where certificates come from. With both sources, the files serve
// the names that they cover, and the authority the rest.
type Options struct {
	// CertFile and KeyFile are PEM files, which are read again when they change.
	CertFile, KeyFile string
	// ACMEEmail turns automatic certificates on, and accepts the authority's terms.
	ACMEEmail string
	// ACMEDirectory names the authority. The default is Let's Encrypt.
	ACMEDirectory string
	// ACMEClient calls the authority; nil means http.DefaultClient.
	ACMEClient *http.Client
	// ClientCerts asks each client for a certificate. It is a choice because a
	// browser may put the question to its user.
	ClientCerts bool
}

// Enabled reports whether there is any source.
func (o Options) Enabled() bool { return o.CertFile != "" || o.KeyFile != "" || o.ACMEEmail != "" }

// Site is what certificates need of a site.
type Site struct {
	// Serves reports whether the site answers at an authority: a name, with its
	// port unless that is 443.
	Serves func(ctx context.Context, authority string) bool
	// Unlisted, if set, reports whether an authority must stay out of the public logs, which list every
	// certificate. None is ordered for it.
	Unlisted func(ctx context.Context, authority string) bool
	// UnlistedUnder, if set, is a name under which such hosts are made. Automatic certificates then need a given wildcard beside them.
	UnlistedUnder string
	// Documents keeps what is ordered, so that nodes and backups share it.
	Documents document.Scope
	Now       func() time.Time
	Log       *slog.Logger
}

// Certificates serves one listener's certificates.
type Certificates struct {
	site        Site
	port        string
	clientCerts bool
	given       *keyPair
	automatic   *autocert.Manager
}

// New returns the certificates for a listener at address.
func New(options Options, site Site, address net.Addr) (*Certificates, error) {
	_, port, err := net.SplitHostPort(address.String())
	if err != nil {
		return nil, err
	}
	c := &Certificates{site: site, port: port, clientCerts: options.ClientCerts}
	if options.CertFile != "" || options.KeyFile != "" {
		if c.given, err = loadKeyPair(options.CertFile, options.KeyFile, site); err != nil {
			return nil, err
		}
	}
	if options.ACMEEmail != "" {
		if err := c.checkWildcard(); err != nil {
			return nil, err
		}
		directory := cmp.Or(options.ACMEDirectory, autocert.DefaultACMEDirectory)
		c.automatic = &autocert.Manager{
			Prompt:     autocert.AcceptTOS,
			Email:      options.ACMEEmail,
			Client:     &acme.Client{DirectoryURL: directory, HTTPClient: options.ACMEClient},
			Cache:      cache{site.Documents, directory},
			HostPolicy: c.mayOrder,
		}
	}
	return c, nil
}

func (c *Certificates) checkWildcard() error {
	wildcard := "*." + c.site.UnlistedUnder
	if c.site.UnlistedUnder == "" || c.given != nil && slices.Contains(c.given.current().Leaf.DNSNames, wildcard) {
		return nil
	}
	return fmt.Errorf("--operator with --acme-email needs a certificate for %s, or each person's name would enter the public certificate logs: "+
		"get one by your DNS provider's challenge, with certbot or lego, and give it with --tls-cert and --tls-key", wildcard)
}

var (
	errUnknownName = errors.New("no host of that name is served here")
	errUnlisted    = errors.New("a person's calendar needs a wildcard certificate, from --tls-cert")
)

func (c *Certificates) mayOrder(ctx context.Context, name string) error {
	authority := c.authority(ctx, name)
	switch {
	case authority == "":
		return errUnknownName
	case c.site.Unlisted != nil && c.site.Unlisted(ctx, authority):
		return errUnlisted
	}
	return nil
}

// authority returns where the site answers under name, or "". That may be the
// default port although ours is another, if a firewall forwards it.
func (c *Certificates) authority(ctx context.Context, name string) string {
	withPort := net.JoinHostPort(strings.ToLower(name), c.port)
	for _, authority := range []string{strings.TrimSuffix(withPort, ":"+c.port), withPort} {
		if c.site.Serves(ctx, authority) {
			return authority
		}
	}
	return ""
}

// Config returns the listener's TLS configuration.
func (c *Certificates) Config() *tls.Config {
	config := &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"}, GetCertificate: c.certificate}
	if c.automatic != nil {
		config.NextProtos = append(config.NextProtos, acme.ALPNProto)
	}
	if c.clientCerts {
		// The handshake proves that the client holds the key. Whether to trust the
		// certificate is the door's to say.
		config.ClientAuth = tls.RequestClientCert
	}
	return config
}

func (c *Certificates) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	if c.given != nil {
		if given := c.given.current(); c.automatic == nil || hello.ServerName == "" || given.Leaf.VerifyHostname(hello.ServerName) == nil {
			return given, nil
		}
	}
	// The manager would renew a certificate that it has, without asking its policy.
	if err := c.mayOrder(hello.Context(), hello.ServerName); err != nil {
		return nil, err
	}
	certificate, err := c.automatic.GetCertificate(hello)
	if err != nil {
		c.site.Log.Warn("cannot get a certificate", "name", hello.ServerName, "error", err)
	}
	return certificate, err
}

// PlainHandler is for port 80: it sends browsers on to HTTPS, and answers the
// authority's challenges.
func (c *Certificates) PlainHandler() http.Handler {
	var handler http.Handler = http.HandlerFunc(c.redirect)
	if c.automatic != nil {
		handler = c.automatic.HTTPHandler(handler)
	}
	return handler
}

func (c *Certificates) redirect(w http.ResponseWriter, r *http.Request) {
	// A program that sent a body in the clear should learn of it, not be helped on.
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		http.Error(w, "This server answers only over HTTPS.", http.StatusForbidden)
		return
	}
	authority := c.authority(r.Context(), (&url.URL{Host: r.Host}).Hostname())
	if authority == "" {
		http.Error(w, "No host of that name is served here.", http.StatusNotFound)
		return
	}
	http.Redirect(w, r, "https://"+authority+r.URL.RequestURI(), http.StatusPermanentRedirect)
}

// cache keeps each authority's account, certificates and challenges apart.
type cache struct {
	in        document.Scope
	directory string
}

const cacheKind = "acme"

func (c cache) Get(ctx context.Context, key string) ([]byte, error) {
	doc, found, err := c.in.Document(ctx, cacheKind, c.directory+" "+key)
	if err == nil && !found {
		err = autocert.ErrCacheMiss
	}
	return doc.Body, err
}

func (c cache) Put(ctx context.Context, key string, data []byte) error {
	return c.in.PutDocument(ctx, document.Raw{Kind: cacheKind, Key: c.directory + " " + key, Body: data})
}

func (c cache) Delete(ctx context.Context, key string) error {
	return c.in.DeleteDocument(ctx, cacheKind, c.directory+" "+key)
}
