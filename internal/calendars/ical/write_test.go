package ical

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

const awkward = "Zoë; \"Z\", a\\b: ^n\r\nEND:VEVENT\rX:\x00" + "ééééééééééééééééééééééééééééééééééééééééé"

func invitation() Calendar {
	start := time.Date(2028, 7, 1, 12, 0, 0, 0, time.FixedZone("", 7200))
	return Calendar{Method: Request, Events: []Event{{
		UID: UID(origin, "b1"), Sequence: 2, Changed: start, Start: start, End: start.Add(time.Hour), Status: Confirmed,
		Summary: awkward, URL: "https://salon.example/\r\nX:1",
		Organizer: Person{"Salon", "desk@salon.example"}, Attendee: Person{awkward, "zoe+1@example.com"},
	}}}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	text := string(invitation().Bytes())
	for line := range strings.SplitSeq(text, "\r\n") {
		if len(line) > 75 || !utf8.ValidString(line) || strings.ContainsAny(line, "\r\n\x00") || strings.HasPrefix(line, "X:") {
			t.Errorf("bad line %q", line)
		}
	}
	options := year2028(t)
	if busy, err := Read(strings.NewReader(text), options); err != nil || len(busy.Spans) > 0 {
		t.Errorf("our own booking blocks: %v, %v", busy, err)
	}
	options.Ignore = nil
	if busy, err := Read(strings.NewReader(text), options); err != nil || describe(busy) != "0701T1000+60" {
		t.Errorf("others read %q, %v", describe(busy), err)
	}
}

func TestIcalJSReadsTextAsText(t *testing.T) {
	type read struct {
		Method, UID, Start, End, Summary, Name, Attendee string
		Sequence                                         int
	}
	var got []read
	testenv.Node(t, "read-ical.mjs", string(invitation().Bytes()), &got)
	long := strings.Repeat("é", 41)
	want := []read{{
		Method: "REQUEST", UID: "pencil-b1@salon.example", Sequence: 2, Start: "2028-07-01T10:00:00.000Z", End: "2028-07-01T11:00:00.000Z",
		Summary: "Zoë; \"Z\", a\\b: ^n\nEND:VEVENT\nX:" + long, Name: `Zoë; "Z", a/b: ^n END:VEVENT X:` + long, Attendee: "mailto:zoe+1@example.com",
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
