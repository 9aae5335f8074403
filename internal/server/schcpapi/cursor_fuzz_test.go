package schcpapi_test

import (
	"net/http"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/schcp"
)

// Whatever the cursor, it is refused or its pages are the end of the whole list.
func FuzzAvailabilityCursor(f *testing.F) {
	g := salon(f)
	address := g.site.URL(g.host) + "/schcp/availability"
	page := func(t testing.TB, cursor string, limit int) answer {
		ask := schcp.AvailabilityRequest{Service: "cut", From: at(10), To: at(38), Cursor: cursor, Limit: limit}
		asking := g
		asking.t = t
		return asking.unsigned(http.MethodPost, address, string(must(json.Marshal(ask))))
	}
	all := as[schcp.AvailabilityResponse](page(f, "", 0), http.StatusOK).Slots
	for _, cursor := range []string{as[schcp.AvailabilityResponse](page(f, "", 3), http.StatusOK).Cursor, "", "0", "-1", "+1804003201", "9223372036854775807", "1.8e9"} {
		f.Add(cursor, uint8(4))
	}
	f.Fuzz(func(t *testing.T, cursor string, limit uint8) {
		if !utf8.ValidString(cursor) {
			t.Skip("JSON cannot carry it")
		}
		first := page(t, cursor, int(limit))
		if first.status != http.StatusOK {
			if refusal := as[schcp.Refusal](first, http.StatusBadRequest); refusal.Details == nil || refusal.Details.Field != "cursor" {
				t.Errorf("the cursor %q is refused with %s", cursor, first.body)
			}
			return
		}
		found := as[schcp.AvailabilityResponse](first, http.StatusOK)
		slots := found.Slots
		for found.Cursor != "" && len(slots) <= len(all) {
			if len(found.Slots) != int(limit) {
				t.Fatalf("a page of %d has %d slots, and a cursor", limit, len(found.Slots))
			}
			found = as[schcp.AvailabilityResponse](page(t, found.Cursor, int(limit)), http.StatusOK)
			slots = append(slots, found.Slots...)
		}
		if !slices.EqualFunc(slots, all[max(0, len(all)-len(slots)):], func(a, b schcp.FreeSlot) bool { return a.Slot.Equal(b.Slot) }) {
			t.Errorf("the cursor %q leads to %v, which is not the end of %v", cursor, slots, all)
		}
	})
}
