package host

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strings"
)

//go:embed templates/*.yaml
var templates embed.FS

// Trades lists the kinds of business that have a file of their own to start from.
func Trades() []string { return []string{"salon", "clinic", "studio", "consultant", "restaurant"} }

// Template returns a host file to start from, which works as it is: that of one of the
// Trades, or with none a plain one. Its zone is the given one if that is a zone, and otherwise UTC.
func Template(trade, zone string) ([]byte, error) {
	if trade != "" && !slices.Contains(Trades(), trade) {
		return nil, fmt.Errorf("there is no starting file for %s%s", quote(trade), hint(trade, Trades()))
	}
	if !strings.Contains(zone, "/") || LoadZone(zone) == nil {
		zone = "UTC"
	}
	text, err := templates.ReadFile("templates/" + cmp.Or(trade, "plain") + ".yaml")
	return bytes.Replace(text, []byte("timezone: UTC"), []byte("timezone: "+zone), 1), err
}
