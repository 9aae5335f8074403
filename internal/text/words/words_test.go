package words

import (
	"strings"
	"testing"
)

func picked(indexes []int, names []string) string {
	var found []string
	for _, i := range indexes {
		found = append(found, names[i])
	}
	return strings.Join(found, "|")
}

func TestServices(t *testing.T) {
	const salon = "Wash and cut|Kids' cut|Beard trim|Full-head highlights|Blow-dry|Men’s Colour|Cuticle care"
	for _, c := range []struct{ menu, typed, want string }{
		{salon, "kids cut", "Kids' cut"},
		{salon, "a haircut for my child", "Kids' cut"},
		{salon, "children's hair cuts", "Kids' cut"},
		{salon, "wash & cut", "Wash and cut"},
		{salon, "haircut", "Wash and cut|Kids' cut"},
		{salon, "blowdry", "Blow-dry"},
		{salon, "blowout", "Blow-dry"},
		{salon, "mens color", "Men’s Colour"},
		{salon, "beard trimming", "Beard trim"},
		{salon, "highl", "Full-head highlights"},
		{salon, "balayage", ""},
		{salon, "massage", ""},
		{salon, "?!", ""},
		{"Haircut|Kids' haircut", "hair cut", "Haircut"},
		{"Haircut|Kids' cut", "cut", "Haircut"},
		{"Wash and cut|Kids' haircut", "haircut", "Wash and cut|Kids' haircut"},
		{"Lawn cutting|Hedge trim", "haircut", ""},
		{"Lawn cutting|Hedge trim", "mow the lawn", "Lawn cutting"},
		{"Check-up|Scale and polish|Filling", "teeth cleaning", "Scale and polish"},
		{"Check-up|Scale and polish|Filling", "checkup appointment", "Check-up"},
		{"Dental exam|Cleaning", "hygienist", "Cleaning"},
		{"Car wash|Carpet care", "car", "Car wash"},
		{"Massage 30|Massage 60", "60 massage", "Massage 60"},
		{"Puppy classes|Ladies' night", "puppies class", "Puppy classes"},
		{"Fußpflege|剪发", "fusspflege", "Fußpflege"},
		{"Fußpflege|剪发", "剪发", "剪发"},
	} {
		names := strings.Split(c.menu, "|")
		if got := picked(Services(c.typed, names), names); got != c.want {
			t.Errorf("%q among %s: got %q, want %q", c.typed, c.menu, got, c.want)
		}
	}
}

func TestNames(t *testing.T) {
	names := []string{"Marcus's Barber Shop", "Salon Élan", "Salon Élan West", "The Hair Loft", "Luigi’s", "Sam", "Samantha Lee"}
	for typed, want := range map[string]string{
		"marcus barbershop": "Marcus's Barber Shop", "salon elan": "Salon Élan", "elan": "Salon Élan|Salon Élan West",
		"hairloft": "The Hair Loft", "luigis": "Luigi’s", "luigi": "Luigi’s", "sam": "Sam", "hairdresser": "", "": "",
	} {
		if got := picked(Names(typed, names), names); got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}

func TestEveryListedPhraseCanBeFound(t *testing.T) {
	for line := range strings.Lines(tradesFile) {
		if strings.TrimSpace(line) == "" || line[0] == '#' {
			continue
		}
		for phrase := range strings.SplitSeq(strings.ReplaceAll(line, ">", ","), ",") {
			said := telling(split(phrase))
			if found := mentions(said); len(found) == 0 || found[0].to != len(said) {
				t.Errorf("%q is not read as one phrase", phrase)
			}
		}
	}
}
