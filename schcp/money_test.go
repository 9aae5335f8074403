package schcp

import (
	"math/big"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMoneyIsWrittenWithItsCurrencysDecimals(t *testing.T) {
	for _, c := range [][3]string{
		{"55", "CAD", "55.00"}, {"0.5", "EUR", "0.50"}, {"5500", "JPY", "5500"}, {"1.5", "KWD", "1.500"},
		{"1.005", "CAD"}, {"1.0", "JPY"}, {"-1", "CAD"}, {"1e3", "CAD"}, {"1.", "CAD"}, {"", "CAD"}, {"1", "cad"}, {"1", ""}, {"99999999999999", "CAD"},
	} {
		money, err := ParseMoney(c[0], c[1])
		if (err != nil) != (c[2] == "") || err == nil && money.Amount() != c[2] {
			t.Errorf("%v: got %v, %v", c, money, err)
		}
	}
}

func TestPercentRoundsHalfUpExactly(t *testing.T) {
	for _, c := range [][3]string{{"10.10", "5", "0.51"}, {"1.00", "14.5", "0.15"}, {"100.00", "9.975", "9.98"}, {"0.01", "49.9999", "0.00"}} {
		if got := must(cad(c[0]).Percent(c[1])).Amount(); got != c[2] {
			t.Errorf("%s%% of %s is %s, not %s", c[1], c[0], c[2], got)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		minor, millionths := rapid.Int64Range(0, maxMinor).Draw(t, "minor"), rapid.Int64Range(0, 1e6).Draw(t, "millionths")
		want := new(big.Rat).Mul(big.NewRat(minor, 1), big.NewRat(millionths, 1e6)).FloatString(0)
		if got := must(Money{minor, "JPY"}.Percent(big.NewRat(millionths, 1e4).FloatString(4))).Amount(); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestQuote(t *testing.T) {
	offer := haircut()
	offer.Pricing = must(Quote("Tasting", *cad("45"), true, 3, []Fee{
		{Label: "Corkage", Amount: cad("5"), PerPerson: true}, {Label: "Room", Amount: cad("20")}, {Label: "Service", Percent: "12.5"},
	}))
	const want = `186.88 CAD in all ("Tasting (3 × 45.00)" 135.00 + "Corkage (3 × 5.00)" 15.00 + "Room" 20.00 + "Service (12.5%)" 16.88), paid to the business directly`
	if got := offer.priceWords(); got != want {
		t.Errorf("got %s", got)
	}
	if _, err := Quote("x", *cad("1"), false, 1, []Fee{{Label: "y", Amount: &Money{1, "USD"}}}); err == nil {
		t.Error("added two currencies")
	}
	if _, err := Quote("x", Money{maxMinor, "CAD"}, true, 1_000_000, nil); err == nil {
		t.Error("overflowed")
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]string{
		"PT90M": "PT1H30M", "P1DT1S": "PT24H1S", "P1W": "PT168H", "PT0S": "PT0S",
		"P": "", "PT": "", "P1DT": "", "P1M": "", "PT1.5H": "", "-PT1H": "", "P9999W99999D": "",
	} {
		if got, err := ParseDuration(text); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	if got := Duration(90 * time.Minute).Words(); got != "1 hour and 30 minutes" {
		t.Error(got)
	}
	for retention, want := range map[Retention]string{
		"P0D": "only until the booking ends", "P1D": "for 1 day after the booking", "P4W": "for 4 weeks after the booking",
		"P52W": "for 1 year after the booking", "P3650D": "for 10 years after the booking", "P400D": "for 400 days after the booking",
	} {
		if got := retention.Words(); got != want {
			t.Errorf("%s: %s", retention, got)
		}
	}
}
