package typing

import (
	"net/mail"
	"slices"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// privateEndings are reserved for examples, tests and private networks.
var privateEndings = []string{"example", "test", "localhost", "local", "internal"}

var domains = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.VerifyDNSLength(true))

// Email returns the bare address in a text, which may be empty. It refuses one to
// which no mail can go, with a *schcp.Refusal for the field "email".
func Email(text string) (string, error) {
	text = strings.TrimPrefix(Line(text), "mailto:")
	if text == "" {
		return "", nil
	}
	const unreadable = "that is not an e-mail address, such as name@example.com"
	parsed, err := mail.ParseAddress(text)
	// A name that needs quotes is no longer an address without them.
	if err != nil || strings.Contains(parsed.String(), `<"`) {
		return "", Invalid("email", unreadable)
	}
	domain, err := domains.ToASCII(parsed.Address[strings.LastIndexByte(parsed.Address, '@')+1:])
	if err != nil {
		return "", Invalid("email", unreadable)
	}
	if !strings.Contains(domain, ".") {
		return "", Invalid("email", "the e-mail address lacks its ending, such as .com")
	}
	// The list answers an ending that it does not know with that one label.
	if ending, listed := publicsuffix.PublicSuffix(domain); !listed && !strings.Contains(ending, ".") && !slices.Contains(privateEndings, ending) {
		return "", Invalid("email", "no e-mail address ends in .%s; please check its spelling", ending)
	}
	return parsed.Address, nil
}
