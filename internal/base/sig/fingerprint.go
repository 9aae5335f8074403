package sig

// Fingerprint tells one act of signing from another. It is the signature's
// first half: anyone can respell the second half of an ECDSA signature.
func (s HTTPSignature) Fingerprint() string { return EncodeBase64(s.value[:len(s.value)/2]) }
