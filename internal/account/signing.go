package account

import (
	"crypto/x509"
	"errors"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncose"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/pencil-scheduling/pencil/schcp"
)

// This file is for passkeys that sign SchCP's objects under a grant.

func (s Site) algorithms() webauthn.RegistrationOption {
	if !s.Signs {
		return webauthn.WithCredentialParameters(webauthn.CredentialParametersDefault())
	}
	return webauthn.WithCredentialParameters([]protocol.CredentialParameter{{Type: protocol.PublicKeyCredentialType, Algorithm: webauthncose.AlgES256}})
}

// DeviceKey is the passkey's public key, as a grant names it.
func (p Passkey) DeviceKey() (schcp.PublicKey, error) {
	parsed, err := webauthncose.ParsePublicKey(p.Credential.PublicKey)
	onCurve, ok := parsed.(webauthncose.EC2PublicKeyData)
	if err != nil || !ok {
		return schcp.PublicKey{}, errors.New("this passkey is of a kind that cannot sign bookings")
	}
	key, err := onCurve.ToECDSA()
	if err != nil {
		return schcp.PublicKey{}, err
	}
	encoded, err := x509.MarshalPKIXPublicKey(key)
	if err != nil {
		return schcp.PublicKey{}, err
	}
	return schcp.ParseDeviceKey(encoded)
}

// ReadAssertion takes a browser's answer apart, and checks nothing. The handle is that of the passkey's user.
func ReadAssertion(answer string) (assertion schcp.Assertion, handle string, err error) {
	parsed, err := protocol.ParseCredentialRequestResponseBytes([]byte(answer))
	if err != nil {
		return assertion, "", ErrPasskeyRefused
	}
	raw := parsed.Raw.AssertionResponse
	return schcp.Assertion{Signature: raw.Signature, AuthenticatorData: raw.AuthenticatorData, ClientDataJSON: raw.ClientDataJSON}, string(raw.UserHandle), nil
}
