package vectorgen

import (
	"slices"
	"strings"
)

func batches(f *file) {
	const laterRequest = `{"service":"cut","start":"2027-03-05T16:00:00-05:00"}`
	list := func(items ...string) string { return "[" + strings.Join(items, ",") + "]" }
	asking := func(requests ...string) string { return `{"holds":` + list(requests...) + `}` }
	times := func(n int) string { return asking(slices.Repeat([]string{holdRequest}, n)...) }

	f.section("decode", "host")
	f.decode("batch.size", "ten holds", passes, "HoldBatchRequest", times(10))
	f.decode("batch.size", "eleven holds", malformed(""), "HoldBatchRequest", times(11))
	f.decode("batch.size", "no holds", malformed("holds"), "HoldBatchRequest", times(0))
	f.decode("batch.refusal", "a second hold that ends at its start", malformed("holds.1.end"), "HoldBatchRequest",
		asking(holdRequest, with(laterRequest, `{"end":"2027-03-05T16:00:00-05:00"}`)))
	f.decode("json.closed", "a member beside the holds", malformed("partial"), "HoldBatchRequest", with(times(2), `{"partial":true}`))
	const sunday = `{"service":"cut","from":"2027-03-07T00:00:00Z","to":"2027-03-08T00:00:00Z"}`
	f.decode("openings.listed", "asking for taken times", passes, "AvailabilityRequest", with(sunday, `{"include_taken":true}`))
	f.decode("openings.listed", "asking for them with a word", malformed("include_taken"), "AvailabilityRequest", with(sunday, `{"include_taken":"yes"}`))

	f.section("check_batch", "agent")
	hold := func(id, slot, patch string) string {
		signed := offer(text(`{"hold_id":%q,"slot":%s}`, id, slot), patch)
		return with(slot, text(`{"id":%q,"status":"active","expires_at":"2027-03-01T12:10:00Z","service":"cut","offer":%q}`, id, signed))
	}
	answered := func(name, expect string, holds ...string) {
		f.add("batch.checked", name, expect, `{"host":"salon.example","requests":%s,"batch":%s}`, list(holdRequest, laterRequest), asking(holds...))
	}
	bad := func(field string) string { return refused("", "offer_invalid", field) }
	first, second := hold("h1", friday, ""), hold("h2", later, "")
	answered("both, in order", passes, first, second)
	answered("only the first", bad("holds"), first)
	answered("one too many", bad("holds"), first, second, hold("h3", later, ""))
	answered("in the other order", bad("holds.0.slot.start"), second, first)
	answered("one id twice", bad("holds.1.id"), first, hold("h1", later, ""))
	answered("the second for another principal", bad("holds.1.principal"), first, hold("h2", later, `{"principal":"$priya"}`))
}
