package schcp

import "fmt"

// MaxBatch is the most holds that one request may ask for.
const MaxBatch = 10

// HoldBatchRequest pencils several times in, all or none. It needs CapabilityBatches.
type HoldBatchRequest struct {
	Holds []HoldRequest `json:"holds" is:"nonempty,items=10"`
}

// HoldBatch has a hold for each that was asked for, in the same order.
type HoldBatch struct {
	Holds []Hold `json:"holds" is:"nonempty,items=10"`
}

// BatchField is the path of a member of a batch's hold or, given "", of the hold itself.
func BatchField(index int, member string) string {
	path := fmt.Sprintf("holds.%d", index)
	if member == "" {
		return path
	}
	return path + "." + member
}

// BatchIndex reads which of a batch's holds a path lies in.
func BatchIndex(field string) (index int, ok bool) {
	_, err := fmt.Sscanf(field, "holds.%d", &index)
	return index, err == nil && 0 <= index && index < MaxBatch
}
