package host

import "github.com/pencil-scheduling/pencil/schcp"

// DueFirst is the part of a booking's total that is paid before it is confirmed:
// all of it, the deposit, or nothing.
func (s *Service) DueFirst(total schcp.Money) (schcp.Money, error) {
	switch {
	case !s.PaidFirst():
		return schcp.Money{Currency: total.Currency}, nil
	case s.Deposit != nil:
		return s.Deposit.Of(total)
	}
	return total, nil
}
