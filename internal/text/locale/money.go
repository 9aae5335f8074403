package locale

import (
	"strings"

	"github.com/bojanz/currency"
	"golang.org/x/text/language"

	"github.com/pencil-scheduling/pencil/schcp"
)

// Money writes "CA$95" or "95,00 €". English leaves the decimals off a whole amount.
func (l Locale) Money(m schcp.Money) string {
	amount, err := currency.NewAmount(m.Amount(), m.Currency)
	if err != nil {
		return m.String()
	}
	where := currency.Locale{Language: l.moneyLanguage(), Territory: l.region}
	formatter := currency.NewFormatter(where)
	if _, decimals, _ := strings.Cut(m.Amount(), "."); where.Language == English && strings.Trim(decimals, "0") == "" {
		formatter.MinDigits = 0
	}
	return formatter.Format(amount)
}

// moneyLanguage is the region's own on an English page, which is what people get whose language is not offered.
func (l Locale) moneyLanguage() string {
	if written := l.Written(); written != English || l.region == "" {
		return written
	}
	usual := language.Make("und-" + l.region)
	if script, _ := usual.Script(); script.String() != "Latn" {
		return English
	}
	base, _ := usual.Base()
	return base.String()
}
