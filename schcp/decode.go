package schcp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Bounds on a message. A host's answer may be larger than a request, since it
// can list thousands of slots or services.
const (
	MaxBodySize   = 1 << 20
	MaxAnswerSize = 8 << 20
	maxDepth      = 32
)

// Decode reads one message into the struct that message points to, enforcing
// the schema and the rules between members in one pass. Its error is a *Refusal
// that names the member at fault. A guest's message is also refused if it holds
// card or bank data.
func Decode(data []byte, message any) error {
	target := reflect.ValueOf(message).Elem()
	s := shapeOfObject(target.Type())
	limit := MaxAnswerSize
	if s.fromGuest {
		limit = MaxBodySize
	}
	if len(data) > limit {
		return TooLarge(limit)
	}
	d := &decoder{Decoder: jsontext.NewDecoder(bytes.NewBuffer(data)), fromGuest: s.fromGuest}
	target.SetZero()
	err := d.value(s, target)
	if err == nil {
		if _, end := d.ReadToken(); !errors.Is(end, io.EOF) {
			err = errors.New("is followed by more text")
		}
	}
	if err != nil {
		return d.refusal(err)
	}
	return nil
}

// Encode writes a message, and refuses one that Decode would refuse.
func Encode(message any) ([]byte, error) {
	data, err := json.Marshal(message)
	if err != nil {
		return nil, fmt.Errorf("writing a message: %w", err)
	}
	copied := reflect.New(reflect.Indirect(reflect.ValueOf(message)).Type())
	if err := Decode(data, copied.Interface()); err != nil {
		return nil, err
	}
	return data, nil
}

// TooLarge refuses a body of more than limit bytes.
func TooLarge(limit int) *Refusal {
	return Refuse(CodeInvalidRequest, ReasonTooLarge, "the body is larger than %d MiB", limit>>20)
}

type decoder struct {
	*jsontext.Decoder
	fromGuest bool
}

// memberError is a fault in a member of the object that was just read.
type memberError struct{ member, problem string }

func (e *memberError) Error() string { return e.problem }

func fault(member, problem string) error { return &memberError{member, problem} }

var errPaymentData = errors.New("holds card or bank data; SchCP never carries payments, so leave it out and pay the host directly")

func (d *decoder) refusal(err error) *Refusal {
	pointer, problem := d.StackPointer(), err.Error()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		pointer, problem = syntax.JSONPointer, "is not valid JSON: "+syntax.Err.Error()
		if errors.Is(err, jsontext.ErrDuplicateName) {
			problem = "is given twice"
		}
	} else if errors.Is(err, io.EOF) {
		problem = "is empty, and must be a JSON object"
	} else if inner, ok := errors.AsType[*memberError](err); ok {
		pointer = pointer.AppendToken(inner.member)
	}
	path := printable(strings.Join(slices.Collect(pointer.Tokens()), "."))
	refusal := &Refusal{Code: CodeInvalidRequest, Reason: ReasonMalformed, Detail: "the message " + printable(problem)}
	if path != "" {
		refusal.Detail, refusal.Details = path+" "+printable(problem), &Details{Field: path}
	}
	if errors.Is(err, errPaymentData) {
		refusal.Reason = ReasonPaymentData
	}
	return refusal
}

// token reads the next token, which must be of one kind.
func (d *decoder) token(kind jsontext.Kind, want string) (jsontext.Token, error) {
	token, err := d.ReadToken()
	if err == nil && token.Kind() != kind && (kind != 't' || token.Kind() != 'f') {
		err = errors.New("must be " + want)
	}
	return token, err
}

func (d *decoder) value(s *shape, v reflect.Value) error {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch s.kind {
	case objectShape:
		return d.object(s, v)
	case listShape:
		return d.list(s, v)
	case dictionaryShape:
		return d.dictionary(s, v)
	case stringShape:
		return d.text(s, v)
	case integerShape:
		return d.integer(s, v)
	case booleanShape:
		token, err := d.token('t', "true or false")
		v.SetBool(token.Kind() == 't')
		return err
	case moneyShape:
		var wire wireMoney
		if err := d.object(shapeOfObject(reflect.TypeOf(wire)), reflect.ValueOf(&wire).Elem()); err != nil {
			return err
		}
		if err := v.Addr().Interface().(*Money).fromWire(wire); err != nil {
			return fmt.Errorf("is not money: %w", err)
		}
		return nil
	case timeShape:
		t := v.Addr().Interface().(*time.Time)
		const want = "an RFC 3339 time with an offset, such as 2027-03-05T14:30:00-05:00"
		if err := d.leaf(t, want); err != nil || t.Year() > 1 {
			return err
		}
		return errors.New("must be " + want)
	case durationShape:
		return d.leaf(v.Addr().Interface(), "a duration such as PT1H30M")
	default:
		return d.leaf(v.Addr().Interface(), `a duration, {min, max, step} or "open"`)
	}
}

// leaf reads a type that parses itself.
func (d *decoder) leaf(target any, want string) error {
	if kind := d.PeekKind(); kind != '"' && kind != '{' {
		_, err := d.token('"', want)
		return err
	}
	err := json.UnmarshalDecode(d.Decoder, target)
	if _, ok := errors.AsType[*json.SemanticError](err); ok {
		return errors.New("must be " + want)
	}
	return err
}

// checker is an object with rules between its members.
type checker interface{ check() error }

func (d *decoder) object(s *shape, v reflect.Value) error {
	if _, err := d.token('{', "a JSON object"); err != nil {
		return err
	}
	missing := s.required
	for d.PeekKind() != '}' {
		quoted, err := d.ReadValue()
		if err != nil {
			return err
		}
		name := quoted[1 : len(quoted)-1]
		if bytes.IndexByte(name, '\\') >= 0 {
			if name, err = jsontext.AppendUnquote(nil, quoted); err != nil {
				return err
			}
		}
		if i, known := s.byName[string(name)]; known {
			missing &^= 1 << i
			err = d.value(s.fields[i].shape, v.FieldByIndex(s.fields[i].index))
		} else {
			err = d.unknown(s, string(name))
		}
		if err != nil {
			return err
		}
	}
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	if missing != 0 {
		return fault(s.fields[bits.TrailingZeros64(missing)].name, "is required")
	}
	if c, ok := v.Addr().Interface().(checker); ok {
		return c.check()
	}
	return nil
}

// unknown reads past a member that the shape lacks. In a closed object it does
// so only to tell payment data from a slip of the pen.
func (d *decoder) unknown(s *shape, name string) error {
	payment := isPaymentName(name)
	for depth := d.StackDepth(); ; {
		token, err := d.ReadToken()
		if err != nil {
			return err
		}
		if d.StackDepth() > maxDepth {
			return fmt.Errorf("is nested more than %d deep", maxDepth)
		}
		if kind := token.Kind(); d.fromGuest && !payment && (kind == '"' || kind == '0') {
			text := token.String()
			payment = isPaymentName(text) || HasPaymentData(text)
		}
		if d.StackDepth() == depth {
			break
		}
	}
	switch {
	case s.open:
		return nil
	case payment && d.fromGuest:
		return errPaymentData
	}
	return errors.New("is not a member of " + s.schemaName())
}

func (d *decoder) list(s *shape, v reflect.Value) error {
	if _, err := d.token('[', "a list"); err != nil {
		return err
	}
	v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	for n := 0; d.PeekKind() != ']'; n++ {
		if int64(n) == s.max {
			return fmt.Errorf("is the last of at most %d items, and more follow", s.max)
		}
		v.Grow(1)
		v.SetLen(n + 1)
		if err := d.value(s.elem, v.Index(n)); err != nil {
			return err
		}
	}
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	if int64(v.Len()) < s.min {
		return errors.New("must not be empty")
	}
	return nil
}

func (d *decoder) dictionary(s *shape, v reflect.Value) error {
	if _, err := d.token('{', "a JSON object"); err != nil {
		return err
	}
	v.Set(reflect.MakeMap(v.Type()))
	for d.PeekKind() != '}' {
		if int64(v.Len()) == s.max {
			return fmt.Errorf("is the last of at most %d members, and more follow", s.max)
		}
		token, err := d.ReadToken()
		if err != nil {
			return err
		}
		name, member := token.String(), reflect.New(v.Type().Elem()).Elem()
		if err := d.value(s.elem, member); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(name), member)
	}
	_, err := d.ReadToken()
	return err
}

func (d *decoder) text(s *shape, v reflect.Value) error {
	token, err := d.token('"', "a string")
	if err != nil {
		return err
	}
	text := token.String()
	v.SetString(text)
	switch {
	case s.enum != nil:
		if !slices.Contains(s.enum, text) {
			return errors.New("must be one of " + strings.Join(s.enum, ", "))
		}
	case int64(len(text)) > s.max && int64(utf8.RuneCountInString(text)) > s.max:
		return fmt.Errorf("is longer than %d characters", s.max)
	case !s.format.matches(text):
		return errors.New("must be " + s.format.want)
	case d.fromGuest && s.format.prose && HasPaymentData(text):
		return errPaymentData
	}
	return nil
}

func (d *decoder) integer(s *shape, v reflect.Value) error {
	token, err := d.token('0', "a whole number")
	if err != nil {
		return err
	}
	n, err := strconv.ParseInt(token.String(), 10, 64)
	if err != nil || n < s.min || n > s.max {
		return fmt.Errorf("must be a whole number from %d to %d", s.min, s.max)
	}
	v.SetInt(n)
	return nil
}
