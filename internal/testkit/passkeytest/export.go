package passkeytest

import (
	"crypto/x509"
)

// Credential returns the passkey's id and its private key in PKCS #8, as another authenticator takes them.
func (d *Device) Credential() (id, privateKey []byte) {
	return d.id(), must(x509.MarshalPKCS8PrivateKey(d.key))
}
