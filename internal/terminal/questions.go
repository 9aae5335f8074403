package terminal

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func questionWords(question schcp.ServiceQuestion) string {
	words := schcp.Quoted(question.Label)
	if options := guest.Options(question); options != nil {
		words += " (" + strings.Join(options, " / ") + ")"
	}
	if !question.Required {
		words += ", optional"
	}
	return words
}

// askQuestions adds the replies that no flag gave. Only someone who types is asked,
// since a script's lines would answer other questions once the host changed them.
func (t *Terminal) askQuestions(ctx context.Context, order *guest.Order, service schcp.Service) error {
	for _, question := range guest.Unanswered(service.Questions, order.Intake.Replies) {
		if !t.input().typed() {
			if question.Required {
				return fmt.Errorf("%s needs a reply to %s\nGive it with: --reply %s=…", order.Host.Host.Name, questionWords(question), word(question.ID))
			}
			continue
		}
		reply, err := patiently(t, func() (string, error) { return t.askQuestion(ctx, order.Host.Host.Name, question) }, errNoReply)
		if err != nil {
			return err
		}
		if reply == "" {
			continue
		}
		if order.Intake.Replies == nil {
			order.Intake.Replies = map[string]string{}
		}
		order.Intake.Replies[question.ID] = reply
	}
	return nil
}

var errNoReply = errors.New("they need another reply")

func (t *Terminal) askQuestion(ctx context.Context, host string, question schcp.ServiceQuestion) (string, error) {
	typed, err := t.ask(ctx, host+" asks "+questionWords(question)+":", false)
	if err != nil {
		return "", err
	}
	reply, err := guest.ReadReply(question, typed)
	switch {
	case err != nil:
		return "", fmt.Errorf("%w: %w", errNoReply, err)
	case reply == "" && question.Required:
		return "", errNoReply
	}
	return reply, nil
}
