package booking

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
)

// CheckReplies returns a guest's replies as they are kept: in the order of the service's questions,
// each with its label. Only the page insists on those that are required, since an agent may know of none.
func CheckReplies(door model.Door, service *host.Service, given []model.Reply) (kept []model.Reply, err error) {
	for _, reply := range given {
		if !slices.ContainsFunc(service.Questions, func(q host.Question) bool { return q.ID == reply.Question }) {
			return nil, Invalid("replies", "%s asks no question with the id %.64q", service.Name, reply.Question)
		}
	}
	if missing := unanswered(service, given); len(missing) > 0 && door == model.DoorPage {
		return nil, needReplies(missing)
	}
	for _, q := range service.Questions {
		text := strings.TrimSpace(ReplyTo(given, q.ID))
		if text == "" {
			continue
		}
		if text, err = replyAsAsked(q, text); err != nil {
			return nil, err
		}
		kept = append(kept, model.Reply{Question: q.ID, Label: q.Label, Text: text})
	}
	return kept, nil
}

// ReplyField is the field that a refusal names for one reply.
func ReplyField(question string) string { return "replies." + question }

// ReplyTo returns the text of the reply to a question; empty if there is none.
func ReplyTo(replies []model.Reply, question string) string {
	if i := slices.IndexFunc(replies, func(r model.Reply) bool { return r.Question == question }); i >= 0 {
		return replies[i].Text
	}
	return ""
}

// RepliesOf turns texts by their question's id into replies that are yet to be checked.
func RepliesOf(texts map[string]string) (replies []model.Reply) {
	for _, id := range slices.Sorted(maps.Keys(texts)) {
		replies = append(replies, model.Reply{Question: id, Text: texts[id]})
	}
	return replies
}

func replyAsAsked(q host.Question, text string) (string, error) {
	switch q.Type {
	case host.YesNoQuestion:
		switch strings.ToLower(text) {
		case "yes", "true":
			return "yes", nil
		case "no", "false":
			return "no", nil
		}
		return "", Invalid(ReplyField(q.ID), "reply yes or no to this: %s", q.Label)
	case host.ChoiceQuestion:
		if i := slices.IndexFunc(q.Options, func(option string) bool { return fold.Text(option) == fold.Text(text) }); i >= 0 {
			if slices.Contains(q.Options, text) {
				return text, nil
			}
			return q.Options[i], nil
		}
		return "", Invalid(ReplyField(q.ID), "%s Choose from: %.1000s", q.Label, strings.Join(q.Options, ", "))
	default:
		return text, nil
	}
}

// Unanswered lists the required questions to which a booking has no reply.
func Unanswered(def *host.Definition, b *model.Booking) []host.Question {
	service := def.Service(b.Service)
	if service == nil {
		return nil
	}
	return unanswered(service, b.Replies)
}

func unanswered(service *host.Service, replies []model.Reply) (questions []host.Question) {
	for _, q := range service.Questions {
		if q.Required && strings.TrimSpace(ReplyTo(replies, q.ID)) == "" {
			questions = append(questions, q)
		}
	}
	return questions
}

func needReplies(missing []host.Question) error {
	if len(missing) == 1 {
		return Invalid(ReplyField(missing[0].ID), "this needs a reply: %s", missing[0].Label)
	}
	var labels []string
	for _, q := range missing {
		labels = append(labels, q.Label)
	}
	return Invalid(ReplyField(missing[0].ID), "these need a reply:\n%s", strings.Join(labels, "\n"))
}

// SetReplies writes down what a guest has told the host since booking. An empty text removes a reply.
// The others stay as they are, even if their question has changed or gone.
func SetReplies(def *host.Definition, b *model.Booking, given []model.Reply, now time.Time) error {
	given = slices.DeleteFunc(slices.Clone(given), func(r model.Reply) bool {
		return strings.TrimSpace(r.Text) == ReplyTo(b.Replies, r.Question)
	})
	if len(given) == 0 {
		return nil
	}
	service := def.Service(b.Service)
	if service == nil {
		return WrongState("the booking's service has been removed, and its questions with it")
	}
	checked, err := CheckReplies(model.DoorDesk, service, given)
	if err != nil {
		return err
	}
	kept := slices.DeleteFunc(slices.Clone(b.Replies), func(old model.Reply) bool {
		return slices.ContainsFunc(given, func(r model.Reply) bool { return r.Question == old.Question })
	})
	place := func(r model.Reply) int {
		return slices.IndexFunc(service.Questions, func(q host.Question) bool { return q.ID == r.Question })
	}
	b.Replies = slices.Concat(kept, checked)
	slices.SortStableFunc(b.Replies, func(x, y model.Reply) int { return place(x) - place(y) })
	b.NoteUpdate(model.UpdateDetails, now)
	return nil
}
