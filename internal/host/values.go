package host

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"net"
	"net/mail"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/idna"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Each method here reads one value of a File. It takes a pointer, by which a
// mistake finds its path, and after a mistake returns something harmless so that
// checking can go on.

const maxURL = 2000

func (c *checker) require(text *string) bool {
	if *text == "" {
		c.mistake(text, "this is required")
	}
	return *text != ""
}

// each yields the items of a list, or none if it has too many.
func each[T any](c *checker, list *[]T, most int) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		if len(*list) > most {
			c.mistake(list, "this has %d entries, and may have at most %d", len(*list), most)
			return
		}
		for i := range *list {
			if len(c.mistakes) >= maxMistakes || !yield(&(*list)[i]) {
				return
			}
		}
	}
}

// items splits a value at its commas, or gives nothing if it has too many.
func (c *checker) items(text *string, most int) (items []string) {
	for item := range strings.SplitSeq(*text, ",") {
		item = strings.TrimSpace(item)
		if item == "" {
			continue
		}
		if len(items) == most {
			c.mistake(text, "this may list at most %d", most)
			return nil
		}
		items = append(items, item)
	}
	return items
}

// line reads a name, which may end up in consent text. Text copied from an
// address book often comes wrapped in direction marks, so those are trimmed.
func (c *checker) line(text *string) string {
	return c.oneLine(text, strings.TrimFunc(*text, func(r rune) bool { return unicode.In(r, unicode.White_Space, unicode.Bidi_Control) }))
}

// address makes one line of an address written as on an envelope.
func (c *checker) address(text *string) string {
	var parts []string
	for line := range strings.Lines(*text) {
		line = strings.Trim(line, ", \t\r\n")
		if line != "" {
			parts = append(parts, line)
		}
	}
	return c.oneLine(text, strings.Join(parts, ", "))
}

func (c *checker) oneLine(at *string, value string) string {
	if value != "" && !schcp.IsLine(value) {
		c.mistake(at, "this must be one line of at most %d characters, with no tab, control or text-direction character", schcp.MaxLine)
	}
	return value
}

// text reads a description, which may have several lines.
func (c *checker) text(text *string) string {
	value := strings.TrimSpace(strings.ReplaceAll(*text, "\r\n", "\n"))
	if value != "" && !schcp.IsText(value) {
		c.mistake(text, "this must be at most %d characters, with no control or text-direction character", schcp.MaxText)
	}
	return value
}

var (
	idSyntax = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,63}$`)
	notInID  = regexp.MustCompile(`[^a-z0-9]+`)
)

// Slug returns an id made from a name. It is empty if the name has no ASCII
// letter or digit.
func Slug(name string) string {
	slug := strings.Trim(notInID.ReplaceAllString(strings.ToLower(name), "-"), "-")
	return slug[:min(len(slug), 64)]
}

// IsID reports whether a text may be the id of something in a host file.
func IsID(text string) bool { return idSyntax.MatchString(text) }

func (c *checker) id(text *string) string {
	id := *text
	if c.require(text) && !IsID(id) {
		c.mistake(text, "%s is not an id; use up to 64 of a-z, A-Z, 0-9, hyphen, dot and underscore, like %q", quote(id), cmp.Or(Slug(id), "item-1"))
	}
	return id
}

var underscores = strings.NewReplacer("-", "_", "/", "_", " ", "_")

// oneOf reads a word in any case, with hyphens, slashes or spaces for its underscores.
func oneOf[T ~string](c *checker, text *string, otherwise T, options ...T) T {
	if *text == "" {
		return otherwise
	}
	word := T(underscores.Replace(plain(*text)))
	if slices.Contains(options, word) {
		return word
	}
	names := make([]string, len(options))
	for i, option := range options {
		names[i] = string(option)
	}
	c.mistake(text, "%s is not known%s", quote(*text), hint(string(word), names))
	return otherwise
}

func (c *checker) flag(text *Bare, otherwise bool) bool {
	switch *text {
	case "":
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
		return false
	default:
		c.mistake(text, "%s is neither true nor false", quote(string(*text)))
	}
	return otherwise
}

func (c *checker) count(text *Bare, otherwise, least, most int) int {
	if *text == "" {
		return otherwise
	}
	n, err := strconv.Atoi(strings.TrimSuffix(strings.ReplaceAll(string(*text), "_", ""), ".0"))
	if err != nil || n < least || n > most {
		c.mistake(text, "%s is not a whole number from %d to %d", quote(string(*text)), least, most)
		return otherwise
	}
	return n
}

func (c *checker) coordinates(f *CoordinatesFile) *Coordinates {
	if *f == (CoordinatesFile{}) {
		return nil
	}
	degrees := func(text *Bare, most float64) float64 {
		n, err := strconv.ParseFloat(string(*text), 64)
		if inRange := -most <= n && n <= most; err != nil || !inRange {
			c.mistake(text, "%s is not a number of degrees from %v to %v", quote(string(*text)), -most, most)
		}
		return n
	}
	return &Coordinates{degrees(&f.Lat, 90), degrees(&f.Lng, 180)}
}

func (c *checker) email(text *string) string {
	value := c.line(text)
	if value == "" {
		return ""
	}
	address, err := mail.ParseAddress(value)
	if err != nil {
		c.mistake(text, "%s is not an e-mail address", quote(value))
		return ""
	}
	return address.Address
}

func (c *checker) phone(text *string) string {
	value := c.line(text)
	if value != "" && !strings.ContainsAny(value, "0123456789") {
		c.mistake(text, "%s is not a phone number", quote(value))
	}
	return value
}

func (c *checker) principal(text *string) string {
	value := *text
	if c.require(text) && !schcp.IsPerson(value) {
		c.mistake(text, "%s is not a principal, which is urn:ietf:params:oauth:jwk-thumbprint:sha-256: and 43 characters; \"pencil me\" shows a person theirs", quote(value))
	}
	return value
}

var hostNames = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.VerifyDNSLength(true))

// ParseOrigin reads an origin as typed, and returns it in the one spelling that host ids use.
func ParseOrigin(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	u, err := url.Parse(text)
	switch {
	case !strings.Contains(text, "://"):
		return nil, errors.New("it must begin with https://, or with http:// on this machine")
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("this is not a web address like https://book.example.com")
	case u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "":
		return nil, fmt.Errorf("give only the origin, %s, with no path or user; a host has a whole name to itself", quote(outbound.Origin(u)))
	}
	name := strings.TrimSuffix(u.Hostname(), ".")
	if addr, err := netip.ParseAddr(name); err == nil && addr.Zone() == "" {
		name = addr.String()
		if addr.IsUnspecified() {
			return nil, fmt.Errorf("%s is an address to listen on; give the one that guests use, or 127.0.0.1 for this machine", name)
		}
	} else if name, err = hostNames.ToASCII(name); err != nil {
		return nil, fmt.Errorf("%s is not a domain name", quote(u.Hostname()))
	}
	if u.Scheme == "http" && !outbound.IsLoopback(name) {
		return nil, errors.New("a public address needs https; plain http is only for localhost and 127.0.0.1")
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]), 10, 16)
	if err != nil || port == 0 {
		return nil, errors.New("the port is not from 1 to 65535")
	}
	u.Host = net.JoinHostPort(name, strconv.FormatUint(port, 10))
	return &url.URL{Scheme: u.Scheme, Host: schcp.HostID(u)}, nil
}

// IDOf returns the id of the host at a URL as typed, or of a host id itself.
func IDOf(text string) (string, error) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	origin, err := ParseOrigin(text)
	if err != nil {
		return "", err
	}
	return origin.Host, nil
}

// server reads the address of another server.
func (c *checker) server(text *string, parse func(string) (*url.URL, error)) string {
	if *text == "" {
		return ""
	}
	u, err := parse(*text)
	if err != nil {
		c.mistake(text, "%v", err)
		return ""
	}
	return c.callable(text, u)
}

// link reads an address that the host or a guest's browser will call.
func (c *checker) link(text *string) string {
	if *text == "" {
		return ""
	}
	u, err := url.Parse(*text)
	if err != nil || u.User != nil {
		c.mistake(text, "this is not a web address like https://example.com/page")
		return ""
	}
	return c.callable(text, u)
}

// callable never quotes the address, which may be a secret.
func (c *checker) callable(at *string, u *url.URL) string {
	reach := outbound.Local
	if c.def.id != "" && !c.def.local {
		reach = outbound.Public
	}
	address := u.String()
	if len(address) > maxURL {
		c.mistake(at, "this is longer than %d bytes", maxURL)
	} else if err := reach.Check(u); err != nil {
		c.mistake(at, "%v", err)
	}
	return address
}
