package uspclient_test

import (
	"fmt"
	"testing"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/usp"
)

func TestOnlyPlainQuestionsAreReadFromAnotherBusinessesForm(t *testing.T) {
	t.Parallel()
	var service usp.Service
	err := usp.Unmarshal([]byte(`{"booking_question_sets": [
		{"id": "gate", "revision": "1", "purpose": "eligibility", "items": [{"kind": "question", "id": "adult", "schema": {"type": "boolean"}}]},
		{"id": "form", "revision": "7", "purpose": "intake", "items": [
			{"kind": "notice", "id": "hello", "content": {"plain": "Welcome"}},
			{"kind": "question", "id": "hair", "label": "Length", "required": true, "schema": {"type": "string", "oneOf": [{"const": "l", "title": "Long"}]}},
			{"kind": "question", "id": "dyed", "label": {"plain": "Dyed?"}, "required": {"question": "hair", "op": "answered"}, "schema": {"type": "boolean"}},
			{"kind": "question", "id": "age", "required": true, "schema": {"type": "integer"}},
			{"kind": "question", "id": "agree", "required": true, "schema": {"type": "boolean", "const": true}},
			{"kind": "section", "id": "more", "when": {"question": "dyed", "op": "equals", "value": true}},
			{"kind": "question", "id": "dye", "required": true, "schema": {"type": "string"}}]}]}`), &service)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(uspclient.Questions(service)); got != "[{hair Length choice [Long] true} {dyed Dyed? yes_no [] false}]" {
		t.Errorf("the questions are %s", got)
	}
	replies := map[string]string{"hair": "long", "dyed": "No", "agree": "yes", "adult": "yes"}
	if got := fmt.Sprint(uspclient.Submissions(service, replies)); got != "[{form 7 map[dyed:false hair:l]}]" {
		t.Errorf("the submissions are %s", got)
	}
}
