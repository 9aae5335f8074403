package uspclient

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// This file puts what a USP business asks and says into SchCP's terms, for an agent that speaks both.

// Questions lists those of a service's questions that a reply in text can answer: the ones that
// are always asked, of the platform itself, for a text, one of some options, or a yes or no.
// An id that is in several sets is listed once.
func Questions(service usp.Service) (questions []schcp.ServiceQuestion) {
	for _, set := range service.QuestionSets {
		for _, item := range plainItems(set) {
			if slices.ContainsFunc(questions, func(q schcp.ServiceQuestion) bool { return q.ID == item.ID }) {
				continue
			}
			q := schcp.ServiceQuestion{
				ID: item.ID, Label: item.Label.Plain, Type: schcp.QuestionText,
				Required: item.Required.Kind() == 't' && set.Requirement != "optional",
			}
			for _, option := range item.Schema.OneOf {
				q.Type, q.Options = schcp.QuestionChoice, append(q.Options, option.Title)
			}
			if item.Schema.Type == "boolean" {
				q.Type = schcp.QuestionYesNo
			}
			questions = append(questions, q)
		}
	}
	return questions
}

func plainItems(set usp.QuestionSet) (items []usp.QuestionItem) {
	if set.Purpose != usp.PurposeIntake {
		return nil
	}
	inConditionalSection := false
	for _, item := range set.Items {
		if item.Kind == "section" {
			inConditionalSection = item.When != nil
		}
		always := item.Kind == usp.KindQuestion && item.When == nil && !inConditionalSection
		inText := item.Schema.Type == "string" || item.Schema.Type == "boolean" && !item.Schema.Const
		if always && inText && cmp.Or(item.Collection, "in_band") == "in_band" {
			items = append(items, item)
		}
	}
	return items
}

// Submissions turns replies to a service's [Questions], by their ids, into what a booking takes.
// A reply that is not one of its question's is sent as it is, for the business to refuse.
func Submissions(service usp.Service, replies map[string]string) (submissions []usp.Submission) {
	for _, set := range service.QuestionSets {
		answers := map[string]usp.Answer{}
		for _, item := range plainItems(set) {
			if reply := replies[item.ID]; reply != "" {
				answers[item.ID] = answerOf(item.Schema, reply)
			}
		}
		if len(answers) > 0 {
			submissions = append(submissions, usp.Submission{SetID: set.ID, Revision: set.Revision, Answers: answers})
		}
	}
	return submissions
}

func answerOf(schema usp.AnswerSchema, reply string) usp.Answer {
	if yes := strings.EqualFold(reply, "yes"); schema.Type == "boolean" && (yes || strings.EqualFold(reply, "no")) {
		return yes
	}
	for _, option := range schema.OneOf {
		if strings.EqualFold(option.Title, reply) {
			return option.Const
		}
	}
	return reply
}

// Replies are the answers that a booking shows, by their question's id.
func Replies(b *usp.Booking) map[string]string {
	replies := map[string]string{}
	for _, state := range b.QuestionState {
		for id, answer := range state.Answers {
			if text, ok := usp.AnswerText(answer); ok {
				replies[id] = text
			}
		}
	}
	return replies
}

// CancellationTerms are a service's. They are zero if it states none.
func CancellationTerms(service usp.Service) schcp.CancellationTerms {
	policy := service.Policies.Cancellation
	notice, _ := schcp.ParseDuration(policy.FreeUntil) // What cannot be read is not stated.
	terms := schcp.CancellationTerms{Notice: notice, Terms: policy.Terms}
	if terms.Terms == "" && policy.LateFee > 0 {
		terms.Terms = "A late cancellation costs " + schcp.Money{Minor: policy.LateFee, Currency: service.Pricing.Currency}.String() + "."
	}
	return terms
}

// JoinURL is the address of a confirmed booking's video call, if it has one that is a web address.
func JoinURL(b *usp.Booking) string {
	for _, message := range b.Messages {
		if message.Code == usp.JoinURL && b.Status == usp.Confirmed && schcp.IsURL(message.Content) {
			return message.Content
		}
	}
	return ""
}
