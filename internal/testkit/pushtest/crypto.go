package pushtest

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

var vapidForm = regexp.MustCompile(`^vapid t=([\w-]+\.([\w-]+))\.([\w-]{86}), ?k=([\w-]+)$`)

func (p *Phone) checkSender(r *http.Request) (subject string, err error) {
	parts := vapidForm.FindStringSubmatch(r.Header.Get("Authorization"))
	if parts == nil || parts[4] != *p.siteKey.Load() {
		return "", errors.New("it is not under the key that the browser subscribed with")
	}
	key, err := ecdsa.ParseUncompressedPublicKey(elliptic.P256(), must.Get(encoding.DecodeString(parts[4])))
	if err != nil {
		return "", err
	}
	digest, signature := sha256.Sum256([]byte(parts[1])), must.Get(encoding.DecodeString(parts[3]))
	if !ecdsa.Verify(key, digest[:], new(big.Int).SetBytes(signature[:32]), new(big.Int).SetBytes(signature[32:])) {
		return "", errors.New("its VAPID signature is wrong")
	}
	var claims struct {
		Audience string `json:"aud"`
		Expires  int64  `json:"exp"`
		Subject  string `json:"sub"`
	}
	if err := json.Unmarshal(must.Get(encoding.DecodeString(parts[2])), &claims); err != nil {
		return "", err
	}
	// A push service has its own clock.
	left := time.Until(time.Unix(claims.Expires, 0))
	if claims.Audience != "http://"+r.Host || left <= 0 || left > 24*time.Hour || !strings.HasPrefix(claims.Subject, "https://") {
		return "", fmt.Errorf("its VAPID claims are %+v", claims)
	}
	return claims.Subject, nil
}

// decrypt reads one record, whose header has a salt, a size, the length of the sender's key, and that key.
func (p *Phone) decrypt(body []byte) ([]byte, error) {
	const saltEnd, keyStart, keyEnd = 16, 21, 86
	if len(body) < keyEnd || body[keyStart-1] != keyEnd-keyStart {
		return nil, errors.New("its header has no P-256 key")
	}
	sender, err := ecdh.P256().NewPublicKey(body[keyStart:keyEnd])
	if err != nil {
		return nil, err
	}
	info := "WebPush: info\x00" + string(p.key.PublicKey().Bytes()) + string(sender.Bytes())
	material := must.Get(hkdf.Key(sha256.New, must.Get(p.key.ECDH(sender)), p.secret, info, 32))
	key := must.Get(hkdf.Key(sha256.New, material, body[:saltEnd], "Content-Encoding: aes128gcm\x00", 16))
	nonce := must.Get(hkdf.Key(sha256.New, material, body[:saltEnd], "Content-Encoding: nonce\x00", 12))
	padded, err := must.Get(cipher.NewGCM(must.Get(aes.NewCipher(key)))).Open(nil, nonce, body[keyEnd:], nil)
	if err != nil {
		return nil, err
	}
	data, isLast := bytes.CutSuffix(bytes.TrimRight(padded, "\x00"), []byte{2})
	if !isLast {
		return nil, errors.New("its padding is wrong")
	}
	return data, nil
}
