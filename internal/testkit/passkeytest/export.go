package passkeytest

import (
	"crypto/x509"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

// Credential returns the passkey's id and its private key in PKCS #8, as another authenticator takes them.
func (d *Device) Credential() (id, privateKey []byte) {
	return d.id(), must.Get(x509.MarshalPKCS8PrivateKey(d.key))
}
