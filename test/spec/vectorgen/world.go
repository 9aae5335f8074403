package vectorgen

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/sha256"
	"encoding/asn1"
	"encoding/base64"
	"fmt"
	"math/big"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

type key struct {
	// jwk has the required members in order, so its hash is the thumbprint.
	jwk, secret string
	sign        func(message string) []byte
}

var keys = sync.OnceValue(func() map[string]key {
	all := map[string]key{}
	for _, name := range strings.Fields("guest agent helper priya ellis stranger answering salon salon_old cafe noor_host priya_host") {
		seed := sha256.Sum256([]byte("SchCP test key " + name))
		private := ed25519.NewKeyFromSeed(seed[:])
		all[name] = key{
			jwk: fmt.Sprintf(`{"crv":"Ed25519","kty":"OKP","x":%q}`, encode(string(private[32:]))), secret: encode(string(seed[:])),
			sign: func(message string) []byte { return ed25519.Sign(private, []byte(message)) },
		}
	}
	all["p256"] = p256Key(sha256.Sum256([]byte("SchCP test key p256")))
	all["passkey"] = p256Key(sha256.Sum256([]byte("SchCP test key passkey")))
	return all
})

func p256Key(seed [32]byte) key {
	private := must(ecdsa.ParseRawPrivateKey(elliptic.P256(), seed[:]))
	point := string(must(private.PublicKey.Bytes()))
	return key{
		jwk:    fmt.Sprintf(`{"crv":"P-256","kty":"EC","x":%q,"y":%q}`, encode(point[1:33]), encode(point[33:])),
		secret: encode(string(seed[:])),
		sign: func(message string) []byte {
			digest := sha256.Sum256([]byte(message))
			var signature struct{ R, S *big.Int }
			// Without a source of randomness, the signature is RFC 6979's.
			must(asn1.Unmarshal(must(private.Sign(nil, digest[:], crypto.SHA256)), &signature))
			return append(signature.R.FillBytes(make([]byte, 32)), signature.S.FillBytes(make([]byte, 32))...)
		},
	}
}

func keyNamed(name string) key {
	k, ok := keys()[name]
	if !ok {
		panic("no key is named " + name)
	}
	return k
}

func encode(data string) string { return base64.RawURLEncoding.EncodeToString([]byte(data)) }

func hash(data string) string {
	sum := sha256.Sum256([]byte(data))
	return encode(string(sum[:]))
}

func jws(signer, header, payload string) string {
	signed := encode(text("%s", header)) + "." + encode(text("%s", payload))
	return signed + "." + encode(string(keyNamed(signer).sign(signed)))
}

// issued is what a person or an agent signs.
func issued(signer, kind, claims string) string {
	return jws(signer, `{"alg":"EdDSA","typ":"schcp-`+kind+`+jwt"}`, claims)
}

// hostSigned is what a host signs. Its kid is the key's name.
func hostSigned(signer, kind, claims string) string {
	return jws(signer, `{"alg":"EdDSA","typ":"schcp-`+kind+`+jwt","kid":"`+signer+`"}`, claims)
}

// The hosts, as they name themselves in what they sign. The guest is Noor.
const (
	salon     = `{"id":"salon.example","name":"Fades","timezone":"America/Toronto"}`
	cafe      = `{"id":"cafe.example","name":"Bellwoods Café","kind":"business","timezone":"America/Toronto"}`
	noorHost  = `{"id":"noor.example","name":"Noor","kind":"person","timezone":"America/Toronto","owner":"$guest"}`
	priyaHost = `{"id":"priya.example","name":"Priya","kind":"person","timezone":"America/Toronto","owner":"$priya"}`
)

func document(id, host, service string, published ...string) string {
	return with(fmt.Sprintf(`{"version":"0.4","host":%s,"endpoint":"https://%s/schcp","keys":[%s],"capabilities":["holds","changes","meetings"],
		"policies":{"confirmation":"instant","access":"public","closed_mandate":"never","retention":"P30D"},
		"services":[{"id":%q,"name":"A service","duration":"PT30M"}]}`, with(host, `{"owner":null}`), id, strings.Join(published, ","), service))
}

func published(name string) string { return with("$"+name+".jwk", `{"kid":"`+name+`"}`) }

// The salon's former key is published without a kid.
func salonDocument() string {
	return with(document("salon.example", salon, "cut", published("salon"), "$salon_old.jwk"), `{"capabilities":["holds","changes","meetings","batches"]}`)
}

func world() string {
	private := map[string]jsontext.Value{}
	for name, k := range keys() {
		private[name] = jsontext.Value(with(k.jwk, `{"d":"`+k.secret+`"}`))
	}
	const personal = `{"policies":{"confirmation":"host_approval","access":"contacts"}}`
	value := jsontext.Value(text(`{"now":"2027-03-01T12:00:00Z","keys":%s,"hosts":{"salon.example":%s,"cafe.example":%s,"noor.example":%s,"priya.example":%s,"rose.example":%s}}`,
		quote(private), salonDocument(), document("cafe.example", cafe, "table", published("cafe")),
		with(document("noor.example", noorHost, "meet", published("noor_host")), personal),
		with(document("priya.example", priyaHost, "meet", published("priya_host")), personal), roseDocument()))
	check(value.Indent(jsontext.WithIndent(" ")))
	return string(value) + "\n"
}

// The claims that vectors start from, and patch.
const (
	friday  = `{"start":"2027-03-05T14:00:00-05:00","end":"2027-03-05T14:30:00-05:00"}`
	later   = `{"start":"2027-03-05T16:00:00-05:00","end":"2027-03-05T16:30:00-05:00"}`
	openEnd = `{"end":null,"open_end":true}`

	offerClaims = `{"iat":$now,"exp":$now+600,"host":` + salon + `,"principal":"$guest","hold_id":"h1",
		"service":{"id":"cut","name":"Haircut"},"slot":` + friday + `,"confirmation":"instant","retention":"P30D"}`
	mandateClaims = `{"iss":"$guest","sub":"$guest","jti":"m1","iat":$now-60,"exp":$now+3600,"issuer_jwk":$guest.jwk,
		"cnf":{"jkt":"$agent.jkt"},"constraints":{"actions":["read","hold","book"]}}`
)

func cad(amount string) string { return `{"amount":"` + amount + `","currency":"CAD"}` }

func line(label, amount string) string { return `{"label":"` + label + `","amount":` + amount + `}` }

func priced(price, total string, lines ...string) string {
	return `{"price":` + price + `,"total":` + total + `,"lines":[` + strings.Join(lines, ",") + `]}`
}

func offer(patches ...string) string {
	return hostSigned("salon", "offer", with(offerClaims, patches...))
}

func mandate(patches ...string) string {
	return issued("guest", "mandate", with(mandateClaims, patches...))
}
