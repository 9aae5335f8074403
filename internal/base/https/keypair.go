package https

import (
	"crypto/tls"
	"errors"
	"fmt"
	"sync"
	"time"
)

// rereadEvery lets a renewed certificate take over without a restart.
const rereadEvery = time.Minute

// keyPair is a certificate that somebody else keeps up to date on disk.
type keyPair struct {
	certFile, keyFile string
	site              Site

	mu          sync.Mutex
	certificate *tls.Certificate
	readAt      time.Time
}

func loadKeyPair(certFile, keyFile string, site Site) (*keyPair, error) {
	if certFile == "" || keyFile == "" {
		return nil, errors.New("a certificate needs both --tls-cert and --tls-key")
	}
	pair := &keyPair{certFile: certFile, keyFile: keyFile, site: site}
	return pair, pair.read()
}

func (p *keyPair) read() error {
	p.readAt = p.site.Now()
	certificate, err := tls.LoadX509KeyPair(p.certFile, p.keyFile)
	if err != nil {
		return fmt.Errorf("read the certificate %s with the key %s: %w", p.certFile, p.keyFile, err)
	}
	p.certificate = &certificate
	return nil
}

// current keeps the last good pair while the files are half replaced.
func (p *keyPair) current() *tls.Certificate {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.site.Now().Sub(p.readAt) >= rereadEvery {
		if err := p.read(); err != nil {
			p.site.Log.Warn("keeping the old certificate", "error", err)
		}
	}
	return p.certificate
}
