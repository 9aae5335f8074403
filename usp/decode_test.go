package usp_test

import (
	"reflect"
	"testing"

	"github.com/pencil-scheduling/pencil/usp"
)

func TestNumbersAreReadInEveryFormThatMeansTheSame(t *testing.T) {
	want := usp.Service{
		Pricing: usp.Pricing{Amount: 100, Range: &usp.PriceRange{Min: 100, Max: 9007199254740993}, Deposit: &usp.Deposit{Type: "fixed", Value: 50}},
		Policies: usp.Policies{
			Cancellation: usp.CancellationPolicy{LateFee: 7}, Rescheduling: usp.ReschedulingPolicy{Max: 2, Fee: 8}, NoShow: &usp.NoShowPolicy{Fee: 9},
		},
		Capacity: &usp.Capacity{Min: 1, Max: 20},
	}
	var got usp.Service
	err := usp.Unmarshal([]byte(`{
		"pricing": {"amount": "100", "price_range": {"min": 1e2, "max": "9007199254740993"}, "deposit": {"type": "fixed", "value": "50"}},
		"policies": {"cancellation": {"late_cancellation_fee": "7"}, "rescheduling": {"max_reschedules": 2.0, "fee": 8.00}, "no_show": {"fee": "9", "fee_percentage": null}},
		"capacity": {"min": 1.0, "max": 2E1}}`), &got)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, value := range []string{`12.5`, `"12.5"`} {
		var deposit usp.Deposit
		if err := usp.Unmarshal([]byte(`{"type": "percentage", "value": `+value+`}`), &deposit); err != nil || deposit.Value != 12.5 {
			t.Errorf("a deposit of %s percent reads as %v, %v", value, deposit.Value, err)
		}
	}
}

func TestANumberThatWouldChangeIsRefused(t *testing.T) {
	for _, sent := range []string{
		`{"pricing": {"amount": 1.5}}`, `{"pricing": {"amount": "55.00"}}`, `{"pricing": {"amount": ""}}`, `{"pricing": {"amount": "0x10"}}`,
		`{"pricing": {"amount": "9223372036854775808"}}`, `{"pricing": {"amount": 9007199254740993.0}}`, `{"pricing": {"amount": 1e999}}`,
		`{"pricing": {"amount": true}}`, `{"pricing": {"deposit": {"type": "fixed", "value": "20.00"}}}`,
		`{"pricing": {"deposit": {"type": "percentage", "value": "NaN"}}}`, `{"capacity": {"max": 2.5}}`, `{"capacity": {"max": "2"}}`,
	} {
		var got usp.Service
		if err := usp.Unmarshal([]byte(sent), &got); err == nil {
			t.Errorf("%s reads as %+v", sent, got)
		}
	}
}
