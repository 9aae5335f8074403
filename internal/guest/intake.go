package guest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Intake is whom a booking is for, and the person's replies to its host's questions.
type Intake = keyapi.Intake

// UnansweredError is for a booking whose host requires replies that the person has not given.
type UnansweredError struct {
	// Service is the service's name, and Questions are all that have no reply, required or not.
	Service   string
	Questions []schcp.ServiceQuestion
}

func (e *UnansweredError) Error() string {
	var labels []string
	for _, question := range e.Questions {
		if question.Required {
			labels = append(labels, schcp.Quoted(question.Label))
		}
	}
	return schcp.Quoted(e.Service) + " needs a reply to " + strings.Join(labels, " and ")
}

// Unanswered lists the questions that have no reply.
func Unanswered(questions []schcp.ServiceQuestion, replies map[string]string) []schcp.ServiceQuestion {
	return slices.DeleteFunc(slices.Clone(questions), func(q schcp.ServiceQuestion) bool { return replies[q.ID] != "" })
}

// CheckAnswered refuses replies that leave out a required one.
func CheckAnswered(service string, questions []schcp.ServiceQuestion, replies map[string]string) error {
	left := Unanswered(questions, replies)
	if slices.ContainsFunc(left, func(q schcp.ServiceQuestion) bool { return q.Required }) {
		return &UnansweredError{service, left}
	}
	return nil
}

// ReadIntake refuses now what the host would refuse only after the person has signed.
// A question may be named by its id or its label. The person's own name is nobody else's.
func (s *Session) ReadIntake(typed Intake, questions []schcp.ServiceQuestion) (intake Intake, err error) {
	intake.For = typing.Line(typed.For)
	if slices.ContainsFunc([]string{"me", "myself", "user", "the user", s.Profile.Details.Name}, func(own string) bool { return person.SameName(own, intake.For) }) {
		intake.For = ""
	}
	if intake.For != "" && !schcp.IsLine(intake.For) {
		return intake, fmt.Errorf("whom it is for is a name of at most %d characters", schcp.MaxLine)
	}
	if err := CheckWords(intake.For); err != nil {
		return intake, err
	}
	for _, name := range slices.Sorted(maps.Keys(typed.Replies)) {
		question, err := findQuestion(questions, name)
		if err != nil {
			return intake, err
		}
		reply, err := ReadReply(question, typed.Replies[name])
		if err != nil {
			return intake, err
		}
		if reply == "" {
			continue
		}
		if intake.Replies == nil {
			intake.Replies = map[string]string{}
		}
		intake.Replies[question.ID] = reply
	}
	return intake, nil
}

func findQuestion(questions []schcp.ServiceQuestion, typed string) (schcp.ServiceQuestion, error) {
	if len(questions) == 0 {
		return schcp.ServiceQuestion{}, errors.New("the business asks no questions about this service; say it in a note instead")
	}
	named := make([]schcp.Named, len(questions))
	for i, question := range questions {
		named[i] = schcp.Named{ID: question.ID, Name: question.Label}
	}
	id, err := pick(named, Matches(named, typed), typed, "the business asks no question")
	if err != nil {
		return schcp.ServiceQuestion{}, err
	}
	return questions[slices.IndexFunc(named, func(n schcp.Named) bool { return n.ID == id })], nil
}

// Options are the replies that a question takes. There are none if it takes any text.
func Options(question schcp.ServiceQuestion) []string {
	if question.Type == schcp.QuestionYesNo {
		return []string{"yes", "no"}
	}
	return question.Options
}

// ReadReply writes a reply as its question wants it. It never guesses at an option.
func ReadReply(question schcp.ServiceQuestion, typed string) (string, error) {
	reply, options := typing.Text(typed), Options(question)
	if reply == "" || options == nil || slices.Contains(options, reply) {
		return reply, CheckWords(reply)
	}
	var quoted []string
	for _, option := range options {
		if fold.Text(option) == fold.Text(reply) {
			return option, nil
		}
		quoted = append(quoted, schcp.Quoted(option))
	}
	return "", fmt.Errorf("the reply to %s is %s", schcp.Quoted(question.Label), strings.Join(quoted, " or "))
}

// withIntake adds to a confirm. A host that asks nothing is told in the notes whom it is for.
func withIntake(details schcp.ConfirmRequest, intake Intake, host schcp.Discovery) schcp.ConfirmRequest {
	details.Replies = intake.Replies
	switch {
	case intake.For == "":
	case host.Has(schcp.CapabilityQuestions):
		details.For = &schcp.BookedFor{Name: intake.For}
	default:
		details.Notes = typing.Clip("For: "+intake.For+". "+details.Notes, schcp.MaxText)
	}
	return details
}

// Alongside returns the handles of the bookings that do not clash with one at a host, since they are there for someone else.
func (s *Session) Alongside(ctx context.Context, url, forWhom string) (handles []string) {
	if s.Admitted() != nil {
		return nil
	}
	entries, _ := s.Person.Entries(ctx) // Without them, more counts as a clash.
	_, hostID, _ := agent.Origin(url)
	for _, e := range entries {
		if e.Alongside(url, forWhom) {
			handles = append(handles, e.ID+"@"+hostID)
		}
	}
	return handles
}

// conflictOf compares an errand's offer with the person's time, less the booking that it moves.
func (s *Session) conflictOf(ctx context.Context, e *Errand) Conflict {
	own := s.Alongside(ctx, e.Host, e.Intake.For)
	if e.BookingID != "" {
		own = append(own, e.BookingID+"@"+e.Offer.Terms.Host.ID)
	}
	return s.ConflictWith(ctx, e.Offer.Terms.Slot, own...)
}

// newIntake is zero unless the errand makes a booking. One that changes a booking only knows whom it is for.
func (e *Errand) newIntake() Intake {
	if e.Kind != KindBook && e.Kind != KindWaitlist {
		return Intake{}
	}
	return e.Intake
}

// keepParticulars notes with a new booking what only its errand knows.
func (s *Session) keepParticulars(ctx context.Context, e *Errand, id string) error {
	particulars := person.Particulars{For: e.Intake.For, Addons: e.Held.Addons, Batch: e.Batch, Cancellation: e.Cancellation}
	if e.Wish != nil {
		particulars.Addons = e.Wish.Asked.Addons
	}
	if e.Kind != KindBook && e.Kind != KindWaitlist || reflect.ValueOf(particulars).IsZero() {
		return nil
	}
	return s.Person.KeepParticulars(context.WithoutCancel(ctx), e.Host, id, particulars)
}
