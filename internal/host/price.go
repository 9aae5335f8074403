package host

import (
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// Price is what a host says that a service costs. Amounts are in the minor
// units of Currency.
type Price struct {
	Currency string
	// Amount is for one booking, times the party with PerPerson, times the length
	// in hours or days if Per says so.
	Amount    int64
	PerPerson bool
	Per       PriceUnit
	// Fees are added to it: first the fixed ones, and then the surcharges, which are percentages.
	Fees []schcp.Fee
}

// PriceUnit is what a price's amount buys.
type PriceUnit string

// The units of a price.
const (
	PerBooking PriceUnit = "booking"
	PerHour    PriceUnit = "hour"
	PerDay     PriceUnit = "day"
)

// Payment says when a priced service is paid for.
type Payment string

// The times of payment. The last two need the host's Checkout.
const (
	AtService    Payment = "at_service"
	Prepaid      Payment = "prepaid"
	DepositFirst Payment = "deposit"
)

// Deposit is the part of a price paid first: Percent of the total if that is
// set, and otherwise Amount.
type Deposit struct {
	Amount     int64
	Percent    string
	Refundable bool
}

// Order is all that the price of a booking depends on.
type Order struct {
	Party int
	// Length is without the add-ons' time.
	Length time.Duration
	Level  Level
	Addons []Addon
}

// Quote returns the price, lines and total of one booking. They are empty for a
// service that states no price.
func (s *Service) Quote(o Order) (schcp.Pricing, error) {
	p := s.Price
	if p == nil {
		return schcp.Pricing{}, nil
	}
	price, err := s.timed(schcp.Money{Minor: p.Amount + o.Level.Extra, Currency: p.Currency}, o.Length)
	for i := 0; err == nil && i < len(o.Addons); i++ {
		price, err = price.Add(schcp.Money{Minor: o.Addons[i].Amount, Currency: p.Currency})
	}
	if err != nil {
		return schcp.Pricing{}, err
	}
	return schcp.Quote(s.NameWith(o.Addons), price, p.PerPerson, o.Party, p.Fees)
}

// QuoteOwn is Quote for an amount that the desk names, which stands for the whole first line.
func (s *Service) QuoteOwn(name string, party int, amount schcp.Money) (schcp.Pricing, error) {
	var fees []schcp.Fee
	if s.Price != nil {
		fees = s.Price.Fees
	}
	return schcp.Quote(name, amount, false, party, fees)
}

// timed multiplies an amount by a length, if the price is for an hour or a day.
func (s *Service) timed(amount schcp.Money, length time.Duration) (schcp.Money, error) {
	switch s.Price.Per {
	case PerHour:
		return amount.Share(int(length/time.Minute), 60)
	case PerDay:
		// A day begun is a day charged, but not for the hour that a clock change adds.
		if s.Length.Overnight && s.Length.Min%day == 0 && s.Length.Step%day == 0 {
			length = length.Round(day)
		}
		return amount.Times(int((length + day - 1) / day))
	default:
		return amount, nil
	}
}

// PriceRange returns the least and the most that a booking without add-ons costs, among
// those with the given resource or, if that is nil, any. Both are empty if no price is stated.
func (s *Service) PriceRange(with *Resource) (least, most schcp.Pricing, err error) {
	if s.Price == nil {
		return least, most, nil
	}
	parties := []int{s.Party.Min, s.Party.Max}
	for _, l := range s.PartyLengths {
		for _, party := range []int{l.Min - 1, l.Min, l.Max, l.Max + 1} {
			parties = append(parties, max(s.Party.Min, min(party, s.Party.Max)))
		}
	}
	for _, level := range s.LevelsWith(with) {
		for _, party := range parties {
			lengths := []time.Duration{s.Length.Min, s.Length.Max}
			if !s.Length.Variable() {
				lengths = []time.Duration{s.LengthFor(party, level)}
			}
			for _, length := range lengths {
				pricing, err := s.Quote(Order{Party: party, Length: length, Level: level})
				if err != nil {
					return least, most, err
				}
				if least.Total == nil || pricing.Total.Minor < least.Total.Minor {
					least = pricing
				}
				if most.Total == nil || pricing.Total.Minor > most.Total.Minor {
					most = pricing
				}
			}
		}
	}
	return least, most, nil
}

// Of returns the deposit on a total, which it never exceeds.
func (d *Deposit) Of(total schcp.Money) (schcp.Money, error) {
	if d.Percent != "" {
		return total.Percent(d.Percent)
	}
	return schcp.Money{Minor: min(d.Amount, total.Minor), Currency: total.Currency}, nil
}

func (c *checker) price(f *PriceFile, length Length) *Price {
	if reflect.ValueOf(*f).IsZero() {
		return nil
	}
	const perPerson PriceUnit = "person"
	p := &Price{
		Currency: c.def.Currency, Amount: c.money(&f.Amount), PerPerson: c.flag(&f.PerPerson, false),
		Per: oneOf(c, &f.Per, PerBooking, PerBooking, perPerson, PerHour, PerDay),
	}
	if c.file.Currency == "" {
		c.mistake(f, "a price needs the host's currency; add one at the top, like \"currency: USD\"")
	}
	if p.Per == perPerson {
		p.Per, p.PerPerson = PerBooking, true
	}
	if p.Per != PerBooking && length.Open {
		c.mistake(&f.Per, "an open-ended booking has no length to multiply by")
	}
	for fee := range each(c, &f.Fees, 20) {
		c.require(&fee.Name)
		p.Fees = append(p.Fees, schcp.Fee{
			Label: c.line(&fee.Name), Amount: &schcp.Money{Minor: c.money(&fee.Amount), Currency: p.Currency}, PerPerson: c.flag(&fee.PerPerson, false),
		})
	}
	for surcharge := range each(c, &f.Surcharges, 20) {
		c.require(&surcharge.Name)
		p.Fees = append(p.Fees, schcp.Fee{Label: c.line(&surcharge.Name), Percent: c.percent(&surcharge.Percent)})
	}
	return p
}

// amountSyntax allows a currency's sign or code on either side of the number.
var amountSyntax = regexp.MustCompile(`^(?:\p{Sc}|([a-z]{3}))? ?(\d[\d.,' ]*?) ?(?:\p{Sc}|([a-z]{3}))?$`)

// thousands matches a number whose commas cannot be decimal ones.
var thousands = regexp.MustCompile(`^\d{1,3}(,\d{3})+\.\d+$`)

func (c *checker) money(text *string) int64 {
	if !c.require(text) || c.def.Currency == "" || plain(*text) == "free" {
		return 0
	}
	m := amountSyntax.FindStringSubmatch(plain(*text))
	if m == nil {
		c.mistake(text, "%s is not an amount like 55 or 55.10", quote(*text))
		return 0
	}
	amount := m[2]
	if thousands.MatchString(amount) {
		amount = strings.ReplaceAll(amount, ",", "")
	}
	money, err := schcp.ParseMoney(amount, c.def.Currency)
	switch code := m[1] + m[3]; {
	case code != "" && !strings.EqualFold(code, c.def.Currency):
		c.mistake(text, "%s is not in the host's currency, %s", quote(*text), c.def.Currency)
	case strings.ContainsAny(amount, ",' "):
		c.mistake(text, "write %s with a dot before any decimals and nothing between thousands, like 1250.50", quote(*text))
	case err != nil:
		c.mistake(text, "in %s, %v", c.def.Currency, err)
	}
	return money.Minor
}

func (c *checker) percent(text *string) string {
	percent := strings.TrimSpace(strings.TrimSuffix(*text, "%"))
	const whole = 1_000_000
	if share, err := (schcp.Money{Minor: whole}).Percent(percent); c.require(text) && (err != nil || share.Minor > whole) {
		c.mistake(text, "%s is not a percentage from 0 to 100, like 13 or 9.975", quote(*text))
	}
	// The protocol allows no leading zeros.
	percent = strings.TrimLeft(percent, "0")
	if percent == "" || percent[0] == '.' {
		return "0" + percent
	}
	return percent
}

func (c *checker) payment(f *ServiceFile, s *Service) {
	s.Payment = AtService
	if f.Deposit != (DepositFile{}) {
		s.Payment, s.Deposit = DepositFirst, &Deposit{Refundable: c.flag(&f.Deposit.Refundable, true)}
		if strings.Contains(f.Deposit.Amount, "%") {
			s.Deposit.Percent = c.percent(&f.Deposit.Amount)
		} else {
			s.Deposit.Amount = c.money(&f.Deposit.Amount)
		}
	}
	s.Payment = oneOf(c, &f.Payment, s.Payment, AtService, Prepaid, DepositFirst)
	at := any(&f.Payment)
	if f.Payment == "" {
		at = &f.Deposit
	}
	switch {
	case (s.Payment == DepositFirst) != (s.Deposit != nil):
		c.mistake(at, "\"payment: deposit\" goes with a deposit, like \"deposit: 20%%\", and nothing else does")
	case s.Payment == AtService:
	case s.Price == nil:
		c.mistake(at, "paying first needs a price")
	case c.def.Checkout == nil:
		c.mistake(at, "Pencil moves no money, so paying first needs the host's own \"checkout\"")
	}
	if len(c.mistakes) > 0 {
		return
	}
	for _, level := range s.LevelsWith(nil) {
		if _, err := s.Quote(Order{Party: s.Party.Max, Length: s.Longest(), Level: level, Addons: s.Addons}); err != nil {
			c.mistake(&f.Price, "for the largest booking, %v", err)
			return
		}
	}
}

// PaidFirst reports whether a booking is paid for, in whole or in part, before it is confirmed.
func (s *Service) PaidFirst() bool { return s.Payment == Prepaid || s.Payment == DepositFirst }
