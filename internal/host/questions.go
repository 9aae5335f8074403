package host

import (
	"slices"
	"strings"
)

// MaxQuestions bounds the questions of one service.
const MaxQuestions = 20

// Question is something that a host asks whoever books a service.
type Question struct {
	ID, Label string
	Type      QuestionType
	// Options are set exactly for a ChoiceQuestion.
	Options      []string
	Required     bool
	Translations Translations[QuestionWords]
}

// QuestionWords is a question in another language. Its Options, if it has any, are in the same order.
type QuestionWords struct {
	Label   string
	Options []string
}

// QuestionType says how a question is replied to.
type QuestionType string

// The types of question.
const (
	TextQuestion   QuestionType = "text"
	ChoiceQuestion QuestionType = "choice"
	YesNoQuestion  QuestionType = "yes_no"
)

func (c *checker) questions(files *[]QuestionFile) (questions []Question) {
	for f := range each(c, files, MaxQuestions) {
		c.require(&f.Label)
		q := Question{ID: c.id(&f.ID), Label: c.line(&f.Label), Required: c.flag(&f.Required, false)}
		for option := range each(c, &f.Options, 50) {
			if c.require(option) && slices.ContainsFunc(q.Options, func(other string) bool { return strings.EqualFold(other, *option) }) {
				c.mistake(option, "this option is listed twice")
			}
			q.Options = append(q.Options, c.line(option))
		}
		likely := TextQuestion
		if len(f.Options) > 0 {
			likely = ChoiceQuestion
		}
		q.Type = oneOf(c, &f.Type, likely, TextQuestion, ChoiceQuestion, YesNoQuestion)
		switch {
		case q.Type == ChoiceQuestion && len(f.Options) < 2:
			c.mistake(&f.Options, "a choice needs at least two options, like [Me, My insurer]")
		case q.Type != ChoiceQuestion && len(f.Options) > 0:
			c.mistake(&f.Options, "only a question with \"type: choice\" has options")
		}
		q.Translations = translations(c, &f.Translations, func(t *QuestionWordsFile) QuestionWords { return c.questionWords(t, q) })
		if q.ID != "" && slices.ContainsFunc(questions, func(other Question) bool { return other.ID == q.ID }) {
			c.mistake(&f.ID, "another question of this service has the id %s", quote(q.ID))
		}
		questions = append(questions, q)
	}
	return questions
}

func (c *checker) questionWords(f *QuestionWordsFile, q Question) QuestionWords {
	words := QuestionWords{Label: c.line(&f.Label)}
	if len(f.Options) > 0 && len(f.Options) != len(q.Options) {
		c.mistake(&f.Options, "the question has %d options, so give as many here, in the same order", len(q.Options))
		return words
	}
	for option := range each(c, &f.Options, len(q.Options)) {
		c.require(option)
		words.Options = append(words.Options, c.line(option))
	}
	return words
}
