// Package plural writes a number with its noun.
package plural

import "strconv"

// Count writes "1 seat" or "3 seats".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}
