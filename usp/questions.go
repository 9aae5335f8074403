package usp

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
)

// This file has the booking questions extension, which is from a later text than Version.
// The types read any set of questions, but have members only for plain ones.

// QuestionSet is one form that a service asks its buyers to fill in.
type QuestionSet struct {
	ID       string `json:"id"`
	Revision string `json:"revision"`
	// Purpose is intake, eligibility or configuration.
	Purpose string `json:"purpose"`
	// Timing is preflight, before_confirmation or before_service.
	Timing string `json:"completion_timing"`
	// Requirement is required (also when empty) or optional.
	Requirement string `json:"completion_requirement,omitempty"`
	Frequency   string `json:"frequency"`
	// Subject is buyer (also when empty) or recipient.
	Subject string         `json:"subject,omitempty"`
	Items   []QuestionItem `json:"items"`
}

// Values of the members of a set and its items.
const (
	PurposeIntake      = "intake"
	BeforeConfirmation = "before_confirmation"
	KindQuestion       = "question"
)

// QuestionItem is a question or, with another Kind, a heading, a notice or a task.
type QuestionItem struct {
	Kind  string `json:"kind"`
	ID    string `json:"id"`
	Label Label  `json:"label"`
	// Required is true, false or a condition. When is a condition for asking at all.
	Required jsontext.Value `json:"required"`
	When     jsontext.Value `json:"when,omitzero"`
	// Collection is in_band (also when empty), platform_surface or business_surface.
	Collection string       `json:"collection,omitempty"`
	Schema     AnswerSchema `json:"schema"`
}

// Label is a question's words.
type Label struct {
	Plain string `json:"plain"`
}

// UnmarshalJSONFrom reads either form of a Description.
func (l *Label) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return (*Description)(&l.Plain).UnmarshalJSONFrom(dec)
}

// AnswerSchema is the JSON Schema of an answer.
type AnswerSchema struct {
	Type      string `json:"type"`
	MaxLength int    `json:"maxLength,omitzero"`
	// Const marks an acknowledgment, to which the only answer is true.
	Const bool           `json:"const,omitzero"`
	OneOf []AnswerOption `json:"oneOf,omitempty"`
}

// AnswerOption is one of a choice. The answer is its Const.
type AnswerOption struct {
	Const string `json:"const"`
	Title string `json:"title"`
}

// Answer is a string, a bool, a number or a list of strings, as its question's schema says.
type Answer any

// AnswerText is a string or a bool as Pencil keeps a reply. Any other answer has no such text.
func AnswerText(answer Answer) (text string, ok bool) {
	switch answer {
	case true:
		return "yes", true
	case false:
		return "no", true
	}
	text, ok = answer.(string)
	return text, ok
}

// Submission has a buyer's answers to one set.
type Submission struct {
	SetID    string            `json:"set_id" jsonschema:"The id of one of the service's booking_question_sets."`
	Revision string            `json:"revision" jsonschema:"That set's revision."`
	Answers  map[string]Answer `json:"answers" jsonschema:"The person's own answers, by question id: text, an option's const, or true or false."`
}

// QuestionState is how far a booking's buyer has come with one set.
type QuestionState struct {
	SetID    string `json:"set_id"`
	Revision string `json:"revision"`
	// Status is pending or completed, or at another business also expired, waived, extended, under_review or rejected.
	Status  string            `json:"status"`
	Timing  string            `json:"completion_timing"`
	Answers map[string]Answer `json:"answers,omitempty"`
}

// The outcomes that refuse a submission. Only a platform with CapQuestions gets them.
const (
	AnswerMissing    Outcome = "booking_question_answer_missing"
	AnswerInvalid    Outcome = "booking_question_answer_invalid"
	QuestionUnknown  Outcome = "booking_question_unknown"
	QuestionsChanged Outcome = "booking_questions_changed"
)

func checkSubmissions(submissions []Submission) error {
	const mostSets, mostAnswers = 20, 500
	err := want(len(submissions) <= mostSets, "booking_question_submissions may have 20 items")
	for _, s := range submissions {
		err = cmp.Or(err, need("booking_question_submissions.set_id", s.SetID != ""), need("booking_question_submissions.revision", s.Revision != ""),
			want(len(s.Answers) <= mostAnswers, "booking_question_submissions.answers may have 500 members"))
	}
	return err
}
