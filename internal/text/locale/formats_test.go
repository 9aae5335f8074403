package locale_test

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/language"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/schcp"
)

func onEnglishPage(header string) locale.Locale { return locale.Choose(nil, "", header) }

func TestChooseTakesAnOfferedLanguageAndTheReadersRegion(t *testing.T) {
	for _, c := range []struct{ offered, wanted, header, language, region string }{
		{"", "", "", "en", ""},
		{"", "", "*", "en", ""},
		{"", "", "no header at all;;", "en", ""},
		{"", "", "de-DE,de;q=0.9,en-US;q=0.8", "en", "DE"},
		{"", "", "de", "en", "DE"},
		{"", "", "es-419,es;q=0.9", "en", "419"},
		{"", "", "en-GB," + strings.Repeat("fr;q=0.5,", 40), "en", "GB"},
		{"fr en", "", "", "fr", ""},
		{"fr en", "", "en-US", "en", "US"},
		{"fr en", "", "ja-JP", "fr", "JP"},
		{"en fr", "", "en;q=0.5,fr,fr-CA;q=0.8", "fr", "CA"},
		{"en fr", "fr", "en-CA", "fr", "CA"},
		{"en fr", "de", "en-CA", "en", "CA"},
		{"fr-CA en", "", "", "fr-CA", "CA"},
	} {
		got := locale.Choose(strings.Fields(c.offered), c.wanted, c.header)
		if got.Language() != c.language || got.Region() != c.region {
			t.Errorf("%+v: got %q in %q", c, got.Language(), got.Region())
		}
	}
}

func TestDatesClocksAndWeeksByLocale(t *testing.T) {
	at := time.Date(2027, time.March, 2, 14, 30, 0, 0, time.UTC)
	for _, c := range []struct {
		language, region, date, clock string
		first                         time.Weekday
	}{
		{"en", "", "Tuesday 2 March 2027", "14:30", time.Monday},
		{"en", "US", "Tuesday, March 2, 2027", "2:30 PM", time.Sunday},
		{"en", "CA", "Tuesday, March 2, 2027", "2:30 p.m.", time.Sunday},
		{"en", "AU", "Tuesday 2 March 2027", "2:30 pm", time.Monday},
		{"en", "DE", "Tuesday 2 March 2027", "14:30", time.Monday},
		{"en", "EG", "Tuesday 2 March 2027", "2:30 PM", time.Saturday},
		{"en", "419", "Tuesday 2 March 2027", "2:30 PM", time.Monday},
		{"de", "DE", "Dienstag, 2. März 2027", "14:30", time.Monday},
		{"fr", "CA", "mardi 2 mars 2027", "14 h 30", time.Sunday},
		{"es", "MX", "martes, 2 de marzo de 2027", "2:30 p.m.", time.Sunday},
	} {
		l := locale.New(c.language, c.region)
		date, clock, week := l.Format(at, locale.FullDate), l.Format(at, locale.Clock), l.Week()
		if date != c.date || clock != c.clock || week[0] != c.first || week[6] != (c.first+6)%7 {
			t.Errorf("%+v: got %q, %q and %v", c, date, clock, week)
		}
	}
}

func TestMoneyByLocale(t *testing.T) {
	for _, c := range []struct{ header, amount, currency, want string }{
		{"", "95", "CAD", "CA$95"},
		{"en-US", "95", "CAD", "CA$95"},
		{"en-CA", "95", "CAD", "$95"},
		{"en-US", "1250.50", "USD", "$1,250.50"},
		{"en-US", "0", "USD", "$0"},
		{"en-US", "1500", "JPY", "¥1,500"},
		{"en-GB", "1.250", "KWD", "KWD\u00a01.250"},
		{"de-DE", "95", "EUR", "95,00\u00a0€"},
		{"de-DE", "1250.50", "EUR", "1.250,50\u00a0€"},
		{"ar-EG", "95", "EUR", "€95"},
		{"es-419", "1250.50", "EUR", "€1,250.50"},
	} {
		if got := onEnglishPage(c.header).Money(must.Value(schcp.ParseMoney(c.amount, c.currency))(t)); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestRestateRewritesOnlyPencilsOwnTimesAndPrices(t *testing.T) {
	const toronto = "America/Toronto"
	start := time.Date(2027, time.March, 2, 19, 30, 0, 0, time.UTC)
	twice := time.Date(2027, time.November, 7, 5, 30, 0, 0, time.UTC)
	lasting := func(from time.Time, d time.Duration) string {
		return schcp.Slot{Start: from, End: from.Add(d)}.Words(toronto)
	}
	for text, want := range map[string]string{
		schcp.TimeWords(start, toronto):                         "Tuesday, March 2, 2027 at 2:30 PM (America/Toronto time)",
		schcp.TimeWords(start.In(time.FixedZone("", 3600)), ""): "Tuesday, March 2, 2027 at 8:30 PM (UTC+01:00)",
		lasting(start, time.Hour):                               "Tuesday, March 2, 2027, 2:30 PM to 3:30 PM (America/Toronto time)",
		lasting(start, 10*time.Hour):                            "Tuesday, March 2, 2027, 2:30 PM to Wednesday, March 3, 2027, 12:30 AM (America/Toronto time)",
		lasting(twice, time.Hour):                               "Sunday, November 7, 2027, 1:30 AM UTC-04:00 to 1:30 AM UTC-05:00 (America/Toronto time)",
		"ended on Friday 29 February at 12:00":                  "ended on Friday, February 29 at 12:00 PM",
		"began at 17:00 on Friday 5 March":                      "began at 5:00 PM on Friday, March 5",
		"on Monday at 16:30 and 2027-03-05.":                    "on Monday at 4:30 PM and Mar 5, 2027.",
		"starting 5 Mar 2027 09:00 UTC":                         "starting Mar 5, 2027 9:00 AM UTC",
		`"Cut, 95.00 CAD" costs 95.00 CAD or 1500 JPY.`:         `"Cut, 95.00 CAD" costs CA$95 or ¥1,500.`,
	} {
		if got := onEnglishPage("en-US").Restate(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for _, text := range []string{
		`they wrote: "come on Monday at 16:30"`, "write it like 09:00, 17:30 or 2027-12-24", "on 2027-03-05T14:00:00Z", "Room 12 CAD, 10.00 XYZ",
	} {
		if got := onEnglishPage("en-US").Restate(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
	if got := onEnglishPage("en-CA").Restate("It is on Monday at 16:30."); got != "It is on Monday at 4:30 p.m." {
		t.Errorf("in Canada, a sentence ends %q", got)
	}
}

// intlScript gives each region's first day, with Sunday as 7, and whether its clock has 12 hours.
const intlScript = `
const current = region => new Intl.Locale("und-" + region).region === region;
const regions = process.argv.slice(1).filter(current).map(region => {
	const locale = new Intl.Locale("und", {region});
	const cycle = new Intl.DateTimeFormat("en-" + region, {hour: "numeric"}).resolvedOptions();
	const own = cycle.locale === "en-" + region ? cycle.hourCycle : locale.getHourCycles()[0];
	return {region, firstDay: locale.getWeekInfo().firstDay, twelveHour: own === "h12" || own === "h11"};
});
console.log(JSON.stringify({cldr: parseInt(process.versions.cldr), regions}));`

func TestWeeksAndClocksAgreeWithNodesIntl(t *testing.T) {
	testenv.NodeAtLeast(t, 24)
	arguments := []string{"-e", intlScript, "419"}
	for _, region := range language.Supported.Regions() {
		if region.IsCountry() {
			arguments = append(arguments, region.String())
		}
	}
	var intl struct {
		CLDR    int `json:"cldr"`
		Regions []struct {
			Region     string `json:"region"`
			FirstDay   int    `json:"firstDay"`
			TwelveHour bool   `json:"twelveHour"`
		} `json:"regions"`
	}
	must.OK(t, json.Unmarshal(must.Value(exec.CommandContext(t.Context(), testenv.Program(t, "node"), arguments...).Output())(t), &intl))
	if intl.CLDR != 48 {
		t.Skipf("the tables are from CLDR 48, and this Node has %d", intl.CLDR)
	}
	if len(intl.Regions) < 240 {
		t.Fatalf("only %d regions were compared", len(intl.Regions))
	}
	for _, want := range intl.Regions {
		l := locale.New(locale.English, want.Region)
		if l.Week()[0] != time.Weekday(want.FirstDay%7) || l.TwelveHour() != want.TwelveHour {
			t.Errorf("Intl has %+v, and Pencil %s and %t", want, l.Week()[0], l.TwelveHour())
		}
	}
}
