package model_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestARefusalIsStoredWithoutWords(t *testing.T) {
	refusal := model.NewRefusal(model.WhyHostDeclined, "We are full")
	stored, err := json.Marshal(refusal)
	if err != nil || strings.Contains(string(stored), "said no") {
		t.Errorf("it is stored as %s: %v", stored, err)
	}
}

func TestEachStoredFormOfARefusalReadsAlike(t *testing.T) {
	for name, refusal := range map[string]string{
		"format 1": `{"code":"CONFLICT","reason":"host_declined","detail":"The Shop said no","message":"We are full"}`,
		"format 2": `{"why":"host_declined","reason":"host_declined","message":"We are full"}`,
	} {
		body := `{"refusal":` + refusal + `,"declined_change":{"proposal_id":"chg_1","refusal":` + refusal + `}}`
		record, err := model.Decode(model.KindBooking, []byte(body), json.RejectUnknownMembers(true))
		if err != nil {
			t.Fatal(name, err)
		}
		b := record.(*model.Booking)
		for _, got := range []schcp.Refusal{*b.Refusal.SchCP("The Shop"), b.DeclinedChange.SchCP("The Shop").Refusal} {
			if got.Code != schcp.CodeConflict || got.Reason != schcp.ReasonHostDeclined || got.Detail != "The Shop said no" || got.Message != "We are full" {
				t.Errorf("%s reads as %+v", name, got)
			}
		}
	}
}
