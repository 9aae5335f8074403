package usp

import (
	"errors"
	"math"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Unmarshal reads JSON that another party wrote into one of this package's types.
// An integer may be written as any number without a fraction, such as 1.0, as JSON
// Schema allows. An amount may also be a string of digits, such as "100".
func Unmarshal(data []byte, into any) error { return json.Unmarshal(data, into, numberForms) }

// Every int64 in this package is an amount, and every other integer is an int.
var numberForms = json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFromFunc(readInteger[int]),
	json.UnmarshalFromFunc(readAmount),
	json.UnmarshalFromFunc(readDeposit),
))

var errNotWhole = errors.New("it is not a whole number")

func readInteger[N int | int64](dec *jsontext.Decoder, into *N) error {
	if dec.PeekKind() != '0' {
		return errors.ErrUnsupported // The usual rules apply.
	}
	text, err := dec.ReadValue()
	if err != nil {
		return err
	}
	n, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		const largestExact = 1<<53 - 1
		f, err := strconv.ParseFloat(string(text), 64)
		if err != nil || f != math.Trunc(f) || math.Abs(f) > largestExact {
			return errNotWhole
		}
		n = int64(f)
	}
	if int64(N(n)) != n {
		return strconv.ErrRange
	}
	*into = N(n)
	return nil
}

// readAmount refuses a string with a decimal point: whoever writes "55.00" means
// 55 dollars, and reading it as 55 cents would show a wrong price.
func readAmount(dec *jsontext.Decoder, into *int64) error {
	if dec.PeekKind() != '"' {
		return readInteger(dec, into)
	}
	text, err := dec.ReadToken()
	if err != nil {
		return err
	}
	if *into, err = strconv.ParseInt(text.String(), 10, 64); err != nil {
		return errNotWhole
	}
	return nil
}

// readDeposit reads a value that is an amount or a percentage, as a number or a string.
func readDeposit(dec *jsontext.Decoder, into *Deposit) error {
	var sent struct {
		Type       string         `json:"type"`
		Value      jsontext.Value `json:"value"`
		Refundable bool           `json:"refundable"`
	}
	if err := json.UnmarshalDecode(dec, &sent); err != nil {
		return err
	}
	*into = Deposit{Type: sent.Type, Refundable: sent.Refundable}
	switch {
	case sent.Value == nil:
		return nil
	case sent.Value.Kind() != '"' || sent.Type == "percentage":
		return json.Unmarshal(sent.Value, &into.Value, json.StringifyNumbers(sent.Value.Kind() == '"'))
	}
	var amount int64
	err := json.Unmarshal(sent.Value, &amount, json.WithUnmarshalers(json.UnmarshalFromFunc(readAmount)))
	into.Value = float64(amount)
	return err
}
