package person

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base32"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/pencil-scheduling/pencil/schcp"
)

// A recovery code is the seed of a person's key and the first 3 bytes of its SHA-256, in Crockford's base 32.
var (
	codeEncoding = base32.NewEncoding("0123456789ABCDEFGHJKMNPQRSTVWXYZ")
	notInCode    = regexp.MustCompile(`[^0-9A-Z]`)
	codeGroup    = regexp.MustCompile(`.{4}`)
	lookAlikes   = strings.NewReplacer("O", "0", "I", "1", "L", "1")
)

const codeLength = 56

// RecoveryCode writes a key as the join page shows it, in groups of four.
func RecoveryCode(key *schcp.PrivateKey) string {
	// The seed ends a PKCS #8 key.
	exported := key.Export()
	seed := exported[len(exported)-ed25519.SeedSize:]
	sum := sha256.Sum256(seed)
	return inGroups(codeEncoding.EncodeToString(slices.Concat(seed, sum[:3])))
}

// ReadRecoveryCode returns the key that a code stands for. People paste one with its label,
// or with a whole note around it, so the checksum finds it. The key app's rootkey.js does the same.
func ReadRecoveryCode(typed string) (*schcp.PrivateKey, error) {
	const longest = 4000
	all := lookAlikes.Replace(notInCode.ReplaceAllString(strings.ToUpper(norm.NFKC.String(typed)), ""))
	for at := 0; at+codeLength <= min(len(all), longest); at++ {
		decoded, err := codeEncoding.DecodeString(all[at : at+codeLength])
		if err != nil {
			continue
		}
		seed, check := decoded[:ed25519.SeedSize], decoded[ed25519.SeedSize:]
		if sum := sha256.Sum256(seed); !bytes.HasPrefix(sum[:], check) {
			continue
		}
		pkcs8, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(seed))
		if err != nil {
			return nil, err
		}
		return schcp.ParsePrivateKey(pkcs8)
	}
	length := ""
	if len(all) != codeLength {
		length = fmt.Sprintf(" A code has %d letters and digits, in 14 groups, and this has %d.", codeLength, len(all))
	}
	return nil, fmt.Errorf("there is a typing mistake in that code.%s Compare it, group by group, with the one that you saved", length)
}

func inGroups(code string) string { return strings.Join(codeGroup.FindAllString(code, -1), " ") }

// ReviewRecoveryCode is for showing the code of the key on this computer, as the result's Paste.
func (p *Person) ReviewRecoveryCode(ctx context.Context) (*Consent, error) {
	const text = "I am shown my recovery code.\nWhoever has it can act as me, so I give it to nobody, and to no assistant."
	return p.consentTo(ctx, "Show your recovery code", "Show", text, Action{ShowRecoveryCode: &showRecoveryCode{}})
}

type showRecoveryCode struct{}

func (*showRecoveryCode) do(_ context.Context, p *Person, _ Signature) (Result, error) {
	key, err := p.unlockedKey()
	if err != nil {
		return Result{}, err
	}
	return Result{Message: "This is your recovery code. Keep it in a password manager or on paper.", Paste: RecoveryCode(key.private)}, nil
}

// ChallengeMessage is what a person's key signs to show an operator's homes whose it is. It
// cannot be taken for a JWS or a request, which the same key signs.
func ChallengeMessage(homes *url.URL, challenge string) []byte {
	return fmt.Appendf(nil, "pencil recovery\n%s\n%s", homes, challenge)
}
