// Package strictjson reads a request's JSON, and says what is wrong with it in
// JSON's words and not Go's.
package strictjson

import (
	"encoding"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Decode refuses an unknown member, so that a misspelling is never passed over.
// Its error is fit to show to whoever sent the data.
func Decode(data []byte, into any) error {
	err := json.Unmarshal(data, into, json.RejectUnknownMembers(true))
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return explainValue(wrong)
	}
	if broken, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return explainSyntax(broken)
	}
	return err
}

func explainSyntax(broken *jsontext.SyntacticError) error {
	switch {
	case errors.Is(broken, jsontext.ErrDuplicateName):
		return fmt.Errorf("%s is given twice", path(broken.JSONPointer))
	case errors.Is(broken, io.ErrUnexpectedEOF):
		return errors.New("the JSON ends too soon")
	}
	return fmt.Errorf("the JSON is not valid at byte %d", broken.ByteOffset)
}

func explainValue(wrong *json.SemanticError) error {
	member := path(wrong.JSONPointer)
	switch {
	case errors.Is(wrong, json.ErrUnknownName):
		return fmt.Errorf("%s is not known; the members there are: %s", member, strings.Join(members(wrong.GoType), ", "))
	case wrong.GoType == nil || readsItself(wrong.GoType):
		return fmt.Errorf("%s has the wrong type or form", member)
	}
	return fmt.Errorf("%s must be %s", member, kindOf(wrong.GoType))
}

// path writes a pointer as refusals name a field, such as "guest.name".
func path(pointer jsontext.Pointer) string {
	if pointer == "" {
		return "the request"
	}
	return fmt.Sprintf("%.100q", strings.Join(slices.Collect(pointer.Tokens()), "."))
}

// readsItself reports whether a type's JSON form is its own, and so is not told by its kind.
func readsItself(t reflect.Type) bool {
	return slices.ContainsFunc([]reflect.Type{
		reflect.TypeFor[encoding.TextUnmarshaler](), reflect.TypeFor[json.Unmarshaler](), reflect.TypeFor[json.UnmarshalerFrom](),
	}, reflect.PointerTo(t).Implements)
}

func kindOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Float32, reflect.Float64:
		return "a number"
	case reflect.Slice, reflect.Array:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	}
	return "a whole number"
}

func members(object reflect.Type) (names []string) {
	for _, field := range reflect.VisibleFields(object) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return []string{"none"}
	}
	return names
}
