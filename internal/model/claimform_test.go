package model

import (
	"encoding/hex"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
)

// The claims are drawn by reflection, so a member that walk lacks fails this.
func TestAStoredClaimReadsBackWhole(t *testing.T) {
	var reader ClaimReader
	rapid.Check(t, func(t *rapid.T) {
		claim := rapid.Make[Claim]().Draw(t, "claim")
		claim.Units = nil
		stored := claim.Stored()
		read, err := reader.Read(stored)
		if diff := cmp.Diff(&claim, read, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatalf("%v\n%s", err, diff)
		}
		if _, err := reader.Read(stored[:rapid.IntRange(0, len(stored)-1).Draw(t, "cut")]); err == nil {
			t.Fatal("part of a claim was taken for one")
		}
	})
}

func TestTheStoredFormOfAClaimStays(t *testing.T) {
	claim := Claim{
		Uses:    []Use{{Owner: "o", Resource: "r", Service: "s", Span: timeline.Span{Start: 1, End: 2}, Slot: timeline.Span{Start: 3, End: 4}, Seats: 5, Expires: 6, People: 7, Role: RoleJoined, Mark: MarkMoved}},
		Tallies: []Tally{{GuestBookings, "g", 7, 3}},
		Wish:    &Wish{EntryID: "e", Turn: 8, Service: "s", Windows: []timeline.Span{{Start: 9, End: 10}}, Resource: "r", Location: "l", PartySize: 11, Duration: 12, Addons: []string{"a"}},
	}
	const want = "04" + "02026f02720273020406080a0c0e0206" + "020402670e06" + "0202651002730212140272026c1618020261"
	if got := hex.EncodeToString(claim.Stored()); got != want {
		t.Errorf("got %s, want %s: a new form needs a new number, and a migration that writes every claim again", got, want)
	}
}
