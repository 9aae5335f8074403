package host

import (
	"errors"
	"time"

	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// ParseDuration reads a length of time in any way that a host file may write it.
func ParseDuration(text string) (time.Duration, bool) {
	d, _, ok := parseDuration(text)
	return d, ok
}

// Home is where the phone numbers that are typed at this host are dialled from.
func (d *Definition) Home() typing.Home { return typing.Home{Phone: d.Phone, Timezone: d.Timezone} }

// PhoneRegion is the region of Home. It is found once, since that goes through every calling code.
func (d *Definition) PhoneRegion() string {
	d.findRegion.Do(func() { d.phoneRegion = d.Home().Region() })
	return d.phoneRegion
}

// ParseAmount reads an amount of the host's currency in any way that a host file may write it.
func (d *Definition) ParseAmount(text string) (schcp.Money, error) {
	if d.Currency == "" {
		return schcp.Money{}, errors.New("a price needs the host's currency; set one first")
	}
	c := &checker{file: new(File), def: d}
	amount := c.money(&text)
	if len(c.mistakes) > 0 {
		return schcp.Money{}, errors.New(c.mistakes[0].Cause)
	}
	return schcp.Money{Minor: amount, Currency: d.Currency}, nil
}
