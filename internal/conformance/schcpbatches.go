package conformance

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/schcp"
)

const batchPath = "/holds/batch"

func (s *schcpRun) batch(asks ...schcp.HoldRequest) call {
	return s.guest.post(batchPath, schcp.HoldBatchRequest{Holds: asks})
}

// heldIn reads the ids of a batch's holds, however faulty the rest of the answer is.
func heldIn(r reply) (ids []string) {
	var holds []jsontext.Value
	_ = json.Unmarshal(member(r.body, "holds"), &holds) // Anything but a list has no holds.
	for _, hold := range holds {
		if id := (answer{body: hold}).text("id"); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

func (s *schcpRun) batchChecks() []check {
	const made = "batch.create"
	first := func() schcp.HoldRequest { return s.ask(s.service, s.slots[0]) }
	both := func() call { return s.batch(first(), s.ask(s.service, s.secondSlot())) }
	return []check{
		{made, "Two times can be held at once, and come in order with their offers.", "hold.create", func() error {
			s.needsCapability(schcp.CapabilityBatches)
			holds := decoded[schcp.HoldBatch](s.send(both()), http.StatusCreated).Holds
			require(want(len(holds) == 2, "the answer has %d holds", len(holds)))
			for i, hold := range holds {
				require(about(schcp.BatchField(i, ""), cmp.Or(s.signedByHost(hold.Offer, schcp.TypeOffer), s.offerTerms(plan{s.service, s.slots[i:]}, hold))))
			}
			return nil
		}},
		{"batch.ordinary", "Releasing one hold of a batch leaves the other held.", made, func() error {
			holds := decoded[schcp.HoldBatch](s.send(both()), http.StatusCreated).Holds
			decoded[schcp.Hold](s.send(s.guest.delete(route("holds", holds[0].ID))), http.StatusOK)
			other := decoded[schcp.Hold](s.send(s.guest.read(route("holds", holds[len(holds)-1].ID))), http.StatusOK)
			return want(other.Status == schcp.HoldActive, "the other is %s", other.Status)
		}},
		{"batch.retry", "A batch signed again under the same key gets the first answer.", made, func() error {
			c := both()
			answer := decoded[schcp.HoldBatch](s.send(c), http.StatusCreated)
			again := decoded[schcp.HoldBatch](s.send(c), http.StatusCreated)
			same := func(a, b schcp.Hold) bool { return a.ID == b.ID && a.Offer == b.Offer }
			return want(slices.EqualFunc(answer.Holds, again.Holds, same), "the retry got other holds or offers")
		}},
		{"batch.size", "A batch of eleven is refused.", made, func() error {
			return s.send(s.batch(slices.Repeat([]schcp.HoldRequest{first()}, schcp.MaxBatch+1)...)).refused(schcp.CodeInvalidRequest)
		}},
		{"batch.refusal", "A refusal names the hold that it is about.", made, func() error {
			r := s.send(s.batch(first(), s.pastAsk()))
			require(r.refused(schcp.CodeSlotUnavailable))
			index, named := schcp.BatchIndex(r.text("details.field"))
			return want(named && index == 1, "its details.field is %q, and the hold at fault is holds.1", r.text("details.field"))
		}},
		{"batch.whole", "A batch that asks for more of a time than it has room for holds none of it.", "hold.exclusive", func() error {
			s.needsCapability(schcp.CapabilityBatches)
			require(s.send(s.batch(slices.Repeat([]schcp.HoldRequest{first()}, s.room+1)...)).refused(schcp.CodeSlotUnavailable))
			left, err := s.contest(s.slots[0]).fill()
			return cmp.Or(err, want(left == s.room, "the time had room for %d, and has for %d after the refusal", s.room, left))
		}},
	}
}
