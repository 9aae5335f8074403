package uspapi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// A service's questions are one set, which has this id.
const questionSetID = "questions"

// renderQuestions describes a service's questions, of which it must have some.
func renderQuestions(s *host.Service) usp.QuestionSet {
	set := usp.QuestionSet{
		ID: questionSetID, Revision: questionsRevision(s), Purpose: usp.PurposeIntake, Timing: usp.BeforeConfirmation,
		Requirement: "optional", Frequency: "every_booking", Subject: "recipient",
	}
	for _, q := range s.Questions {
		if q.Required {
			set.Requirement = "required"
		}
		set.Items = append(set.Items, usp.QuestionItem{
			Kind: usp.KindQuestion, ID: q.ID, Label: usp.Label{Plain: q.Label},
			Required: jsontext.Value(strconv.FormatBool(q.Required)), Schema: answerSchema(q),
		})
	}
	return set
}

func questionsRevision(s *host.Service) string {
	text, _ := json.Marshal(s.Questions) // A host's texts are valid UTF-8.
	return sig.Hash(string(text))[:12]
}

func answerSchema(q host.Question) usp.AnswerSchema {
	switch q.Type {
	case host.YesNoQuestion:
		return usp.AnswerSchema{Type: "boolean"}
	case host.ChoiceQuestion:
		schema := usp.AnswerSchema{Type: "string"}
		for _, option := range q.Options {
			schema.OneOf = append(schema.OneOf, usp.AnswerOption{Const: option, Title: option})
		}
		return schema
	default:
		return usp.AnswerSchema{Type: "string", MaxLength: schcp.MaxText}
	}
}

// renderReplies shows a booking's replies to the questions that its service still asks.
func renderReplies(def *host.Definition, b *model.Booking) []usp.QuestionState {
	s := def.Service(b.Service)
	if s == nil || len(s.Questions) == 0 {
		return nil
	}
	state := usp.QuestionState{
		SetID: questionSetID, Revision: questionsRevision(s), Status: "pending", Timing: usp.BeforeConfirmation, Answers: map[string]usp.Answer{},
	}
	for _, q := range s.Questions {
		switch text := booking.ReplyTo(b.Replies, q.ID); {
		case q.Type == host.YesNoQuestion && (text == "yes" || text == "no"):
			state.Answers[q.ID] = text == "yes"
		case text != "":
			state.Answers[q.ID] = text
		}
	}
	if len(state.Answers) > 0 && len(booking.Unanswered(def, b)) == 0 {
		state.Status = "completed"
	}
	return []usp.QuestionState{state}
}

// faults are all that is wrong with a call's submissions, in the order of the questions.
type faults []usp.Message

func (f faults) Error() string {
	var sentences []string
	for _, fault := range f {
		sentences = append(sentences, fault.Content)
	}
	return strings.Join(sentences, " ")
}

func (f *faults) add(code usp.Outcome, set, question, format string, args ...any) {
	fault := usp.Refuse(code, fmt.Sprintf(format, args...))
	fault.Path = "$.booking_question_submissions"
	// Anything else would need escaping in a path.
	if host.IsID(set) {
		fault.Path += "[?@.set_id=='" + set + "']"
		if host.IsID(question) {
			fault.Path += ".answers['" + question + "']"
		}
	}
	*f = append(*f, *fault)
}

// readReplies turns submissions into replies. Its error is faults for a platform that has the
// extension, and only such a one must give the required answers: any other may know of none.
func readReplies(c *call, s *host.Service, submissions []usp.Submission) ([]model.Reply, error) {
	negotiated := c.Platform != nil && c.Platform.USP.Capabilities.Has(usp.CapQuestions)
	var replies []model.Reply
	answers, found := liveAnswers(s, submissions)
	if len(found) == 0 {
		replies, found = readAnswers(s, answers, negotiated)
	}
	switch {
	case len(found) == 0:
		return replies, nil
	case negotiated:
		return nil, found
	}
	return nil, usp.Errorf(usp.ValidationError, "booking_question_submissions: %s", found.Error())
}

// liveAnswers gathers the answers, which must be to the questions as they are now.
func liveAnswers(s *host.Service, submissions []usp.Submission) (answers map[string]usp.Answer, found faults) {
	answers = map[string]usp.Answer{}
	for _, submission := range submissions {
		switch {
		case len(s.Questions) == 0:
			found.add(usp.QuestionsChanged, submission.SetID, "", "The service asks no questions.")
		case submission.SetID != questionSetID || submission.Revision != questionsRevision(s):
			found.add(usp.QuestionsChanged, submission.SetID, "", "The service's set is %q, at revision %q. Read the service again.", questionSetID, questionsRevision(s))
		}
		maps.Copy(answers, submission.Answers)
	}
	return answers, found
}

func readAnswers(s *host.Service, answers map[string]usp.Answer, insist bool) (replies []model.Reply, found faults) {
	for _, q := range s.Questions {
		kept, err := readAnswer(s, q, answers[q.ID])
		switch {
		case err != nil:
			found.add(usp.AnswerInvalid, questionSetID, q.ID, "%s: %v.", q.ID, err)
		case len(kept) == 0 && q.Required && insist:
			found.add(usp.AnswerMissing, questionSetID, q.ID, "%s needs an answer: %s", q.ID, q.Label)
		}
		replies = append(replies, kept...)
		delete(answers, q.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(answers)) {
		found.add(usp.QuestionUnknown, questionSetID, id, "The service asks no question %.64q.", id)
	}
	return replies, found
}

// readAnswer returns the one reply that an answer is, or none if it is empty.
func readAnswer(s *host.Service, q host.Question, answer usp.Answer) ([]model.Reply, error) {
	if answer == nil {
		return nil, nil
	}
	text, ok := usp.AnswerText(answer)
	if _, boolean := answer.(bool); !ok || boolean != (q.Type == host.YesNoQuestion) {
		return nil, errors.New("the answer must be a " + answerSchema(q).Type)
	}
	given := []model.Reply{{Question: q.ID, Text: text}}
	kept, err := booking.CheckReplies(model.DoorUSP, s, given)
	if refusal, ok := errors.AsType[*schcp.Refusal](cmp.Or(engine.CheckReplyTexts(given), err)); ok {
		return nil, errors.New(refusal.Detail)
	}
	return kept, err
}

// sayQuestions tells a model what to ask, and how to send it.
func sayQuestions(out *lines, set usp.QuestionSet) {
	out.add("  Ask the person these, and send booking_question_submissions with set_id %s and revision %s:", set.ID, set.Revision)
	for _, item := range set.Items {
		kind := item.Schema.Type
		if len(item.Schema.OneOf) > 0 {
			var options []string
			for _, option := range item.Schema.OneOf {
				options = append(options, strconv.Quote(option.Const))
			}
			kind = "one of " + strings.Join(options, ", ")
		}
		if item.Required.Kind() == 't' {
			kind += "; required"
		}
		out.add("  - %s (%s): %q", item.ID, kind, item.Label.Plain)
	}
}
