package typing_test

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestPastedMarksGoAndSpellingStays(t *testing.T) {
	for typed, want := range map[string]string{
		"\u200fשרה כהן\u200f":             "שרה כהן",
		"\ufeff Zoë\u00a0\u2066Ng\u2069 ": "Zoë Ng",
		"one\r\ntwo\x00":                  "one two",
		"علی\u200cرضا 👩\u200d🔧":           "علی\u200cرضا 👩\u200d🔧",
	} {
		if got := typing.Line(typed); got != want {
			t.Errorf("Line(%q) = %q, want %q", typed, got, want)
		}
	}
	if got, want := typing.Text(" \u202aone\u202c\r\n\ttwo\u200f!\u2028three\n"), "one\n\ttwo\u200f!\nthree"; got != want {
		t.Errorf("Text gives %q, want %q", got, want)
	}
}

func TestCleanTextIsNeverRefusedForItsCharacters(t *testing.T) {
	awkward := rapid.OneOf(rapid.Int32Range(0, 0xff), rapid.Int32Range(0x600, 0x620), rapid.Int32Range(0x2000, 0x2070))
	rapid.Check(t, func(t *rapid.T) {
		typed := "a" + rapid.StringOfN(awkward, 0, 60, -1).Draw(t, "typed")
		if line, text := typing.Line(typed), typing.Text(typed); !schcp.IsLine(line) || !schcp.IsText(text) {
			t.Fatalf("the line is %q, and the text %q", line, text)
		}
	})
}

func wantRefusal(t *testing.T, typed string, err error, field, words string) {
	t.Helper()
	if refusal, ok := errors.AsType[*schcp.Refusal](err); !ok || refusal.Details.Field != field || !strings.Contains(refusal.Detail, words) {
		t.Errorf("%q gives %v, want a refusal of %s with %q", typed, err, field, words)
	}
}

func TestAddresses(t *testing.T) {
	for _, honest := range []string{
		"", "pat@gmail.com", "Pat.O'Neil+salon@Example.COM", "a@b.co.uk", "a@shop.test", "a@juniper.example", "a@bücher.de", "a@x.com.np", "a@x.co.za", "a@me.github.io", "用户@例子.中国",
	} {
		for _, typed := range []string{honest, " \u202a" + honest + "\u202c", "mailto:" + honest} {
			if got, err := typing.Email(typed); got != honest || err != nil {
				t.Errorf("%q gives %q, %v", typed, got, err)
			}
		}
	}
	if got, err := typing.Email("Pat Lee <pat@gmail.com>"); got != "pat@gmail.com" {
		t.Errorf("an address with its name gives %q, %v", got, err)
	}
	for typed, words := range map[string]string{
		"pat@gmail,com": "not an e-mail", "pat": "not an e-mail", "pat@gmail..com": "not an e-mail", "a@x.com, b@x.com": "not an e-mail",
		"pat lee@x.com": "not an e-mail", `"pat lee"@x.com`: "not an e-mail", "pat@gm!ail.com": "not an e-mail",
		"maria@gmail": "lacks its ending", "pat@gmail.con": "ends in .con",
	} {
		_, err := typing.Email(typed)
		wantRefusal(t, typed, err, "email", words)
	}
}

func TestNumbers(t *testing.T) {
	toronto := typing.Home{Timezone: "America/Toronto"}
	for home, numbers := range map[typing.Home][]string{
		toronto: {
			"", "416-555-0155", "4165550155", "1 (416) 555-0155", "555 0101", "416.555.0155 ext. 12", "416 555 0155 x12", "416 555 0155 (work)",
			"416-555-0155 / 416-555-0156", "1-800-FLOWERS", "٤١٦٥٥٥٠١٥٥", "+44 20 7946 0958", "+44 7700 900123", "0044 20 7946 0958", "011 44 20 7946 0958", "+683 7012",
		},
		{Timezone: "Europe/London"}:                   {"020 7946 0958", "07700 900123", "+1 416 555 0155"},
		{Timezone: "Europe/Berlin"}:                   {"030/123456", "0171 2345678"},
		{Timezone: "Asia/Kolkata"}:                    {"98765 43210", "098765-43210"},
		{Timezone: "UTC"}:                             {"416-555-0155", "020 7946 0958"},
		{Timezone: "UTC", Phone: "+33 1 99 00 12 34"}: {"06 39 98 12 34"},
	} {
		for _, honest := range numbers {
			if got, err := typing.Phone("\u202a"+honest+"\u202c", home); got != honest || err != nil {
				t.Errorf("%q at %v gives %q, %v", honest, home, got, err)
			}
		}
		for typed, words := range map[string]string{"call me maybe": "not a phone number", "1": "too few", "12345": "too few", "+1 416 555": "too few", "after 5": "too few"} {
			_, err := typing.Phone(typed, home)
			wantRefusal(t, typed, err, "phone", words)
		}
	}
	for _, home := range []typing.Home{toronto, {Timezone: "UTC", Phone: "+1 416 555 0100"}} {
		_, err := typing.Phone("416 555 015", home)
		wantRefusal(t, "a digit short", err, "phone", "too few")
	}
}
