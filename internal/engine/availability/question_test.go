package availability

import (
	"reflect"
	"slices"
	"testing"
)

// A member that the question left out would let one query be given another's slots.
func TestTheQuestionHasAllOfAQueryButItsRange(t *testing.T) {
	seen := map[string]string{string(new(Listing).AppendQuestion(nil)): "nothing"}
	fields := slices.Collect(reflect.TypeFor[Query]().Fields())
	agreed, _ := reflect.TypeFor[Query]().FieldByName("Agreed")
	for field := range agreed.Type.Fields() {
		field.Name, field.Index = "Agreed."+field.Name, slices.Concat(agreed.Index, field.Index)
		fields = append(fields, field)
	}
	for _, field := range fields {
		if field.Name == "From" || field.Name == "To" || field.Name == "Agreed" {
			continue
		}
		var l Listing
		switch member := reflect.ValueOf(&l.query).Elem().FieldByIndex(field.Index); member.Kind() {
		case reflect.String:
			member.SetString("x")
		case reflect.Bool:
			member.SetBool(true)
		case reflect.Slice:
			member.Set(reflect.ValueOf([]string{"x"}))
		default:
			member.SetInt(1)
		}
		question := string(l.AppendQuestion(nil))
		if other, ok := seen[question]; ok {
			t.Errorf("setting %s reads like setting %s", field.Name, other)
		}
		seen[question] = field.Name
	}
}
