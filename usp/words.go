package usp

import "github.com/pencil-scheduling/pencil/schcp"

// Words writes a price for people: "free", "CA$25.00 a person".
func (p Pricing) Words() string {
	money := func(minor int64) string { return schcp.Money{Minor: minor, Currency: p.Currency}.String() }
	switch {
	case p.Model == "free":
		return "free"
	case p.Amount > 0 && p.Model == "hourly":
		return money(p.Amount) + " an hour"
	case p.Amount > 0 && p.Model == "per_person":
		return money(p.Amount) + " a person"
	case p.Range != nil:
		return money(p.Range.Min) + " to " + money(p.Range.Max)
	case p.Amount == 0:
		return "price not stated"
	case p.Model == "variable":
		return money(p.Amount) + ", which may vary"
	}
	return money(p.Amount)
}
