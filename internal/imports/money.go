package imports

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/currency"

	"github.com/pencil-scheduling/pencil/internal/text/fold"
	"github.com/pencil-scheduling/pencil/internal/text/sheet"
	"github.com/pencil-scheduling/pencil/schcp"
)

var (
	// amountSyntax allows a currency's sign or code on either side, and the dash of "45,-".
	amountSyntax = regexp.MustCompile(`^([a-z]{0,3})\.? ?\p{Sc}? ?(\d[\d., ]*?)(?:[.,][-–])? ?\p{Sc}? ?([a-z]{0,5})\.?$`)
	withDecimals = regexp.MustCompile(`([.,])\d\d?(?:$|[^\d.,])`)
	grouped      = regexp.MustCompile(`^\d{1,3}(?:[.,]\d{2,3})*[.,]\d{3}$`)
	freeWords    = wordList(map[bool]string{true: "free, gratuit, offert, gratis, kostenlos"})
)

// decimalMark is the one that the file's amounts show; empty if they show none, or both.
func (r *reader) decimalMark() (mark string) {
	if r.table.Separator == 0 {
		return "."
	}
	for _, row := range r.table.Rows {
		for _, field := range []Field{Price, Total} {
			found := withDecimals.FindStringSubmatch(r.columns.cell(row, field))
			if found != nil && mark != "" && mark != found[1] {
				return ""
			}
			if found != nil {
				mark = found[1]
			}
		}
	}
	return mark
}

// money is nil for a row without an amount, and for a host that names no prices.
func (r *reader) money(row sheet.Row, field Field) (*schcp.Money, error) {
	cell, own := r.columns.cell(row, field), r.def.Currency
	if isBlank(cell) || own == "" {
		return nil, nil
	}
	found := amountSyntax.FindStringSubmatch(fold.Name(cell))
	if found == nil && freeWords[key(cell)] {
		return &schcp.Money{Currency: own}, nil
	}
	unreadable := func() error { return fmt.Errorf("%s is not an amount like 55 or 55.10", quote(cell)) }
	if found == nil {
		return nil, unreadable()
	}
	for _, code := range []string{found[1], found[3], r.columns.cell(row, Currency), signedCurrency(cell, own)} {
		if unit, err := currency.ParseISO(code); err == nil && unit.String() != own {
			return nil, fmt.Errorf("its price is in %s, and yours are in %s", unit, own)
		}
	}
	decimals, err := schcp.Decimals(own)
	if err != nil {
		return nil, err
	}
	digits, ok := plainNumber(strings.ReplaceAll(found[2], " ", ""), r.decimal, decimals)
	if !ok {
		return nil, fmt.Errorf("in %s the mark could stand before decimals or between thousands; write it like 1234.00", quote(cell))
	}
	// A spreadsheet's 33.33 may be 33.329999999999998.
	amount, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return nil, unreadable()
	}
	money, err := schcp.ParseMoney(strconv.FormatFloat(amount, 'f', decimals, 64), own)
	if err != nil {
		return nil, unreadable()
	}
	return &money, nil
}

// signedCurrency names the currency of a sign that cannot be the host's, or is empty.
func signedCurrency(cell, own string) string {
	switch {
	case strings.Contains(cell, "€"):
		return "EUR"
	case strings.Contains(cell, "£") && !strings.HasSuffix(own, "P"):
		return "GBP"
	case strings.Contains(cell, "$") && (own == "EUR" || own == "GBP" || own == "CHF"):
		return "USD"
	}
	return ""
}

// plainNumber leaves only a point before the decimals. It fails for a number like 1,234 if nothing says what its mark is.
func plainNumber(text, fileMark string, decimals int) (string, bool) {
	last := strings.LastIndexAny(text, ".,")
	if last < 0 {
		return text, true
	}
	whole, mark := text[:last], text[last:last+1]
	withoutMarks := strings.NewReplacer(".", "", ",", "")
	if grouped.MatchString(text) && (strings.Contains(whole, mark) || !strings.ContainsAny(whole, ".,")) {
		switch {
		case strings.Contains(whole, mark) || decimals == 0 || fileMark != "" && fileMark != mark:
			return withoutMarks.Replace(text), true
		case fileMark == "":
			return "", false
		}
	}
	if strings.ContainsAny(whole, ".,") && grouped.MatchString(whole) {
		whole = withoutMarks.Replace(whole)
	}
	return whole + "." + text[last+1:], true
}
