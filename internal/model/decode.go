package model

import (
	"fmt"

	"github.com/go-json-experiment/json"
)

// Decode reads a record's stored body, in any format that has been released.
func Decode(kind Kind, body []byte, options ...json.Options) (Record, error) {
	var record Record
	switch kind {
	case KindHold:
		record = new(Hold)
	case KindBooking:
		record = new(Booking)
	case KindEntry:
		record = new(Entry)
	case KindBlock:
		record = new(Block)
	case KindClient:
		record = new(Client)
	default:
		return nil, fmt.Errorf("%q is no kind of record", kind)
	}
	if err := json.Unmarshal(body, record, options...); err != nil {
		return nil, err
	}
	return record, nil
}
