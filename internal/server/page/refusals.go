package page

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// explain puts an error into a guest's words. A refusal that the languages' files do not list gets a general sentence.
func (v *visit) explain(err error) web.Problem {
	problem, refusal := web.ProblemOf(err), web.RefusalIn(err)
	switch {
	case refusal == nil:
		problem.Title, problem.Text = v.T("Something went wrong"), v.T("Try again in a moment. Sending a form again books nothing twice.")
		return problem
	case refusal.Code == schcp.CodeNotFound:
		problem.Title, problem.Text = v.T("Nothing is here"), v.T("The link may be incomplete, or what it led to has ended and been erased.")
		return problem
	case refusal.Code == schcp.CodeLimited:
		problem.Title = v.T("Not just now")
	default:
		problem.Title = v.T("That did not work")
	}
	problem.Text = v.whyRefused(refusal)
	if on := refusal.Wording.On; !on.IsZero() {
		problem.Text = v.T("%s: %s", v.Date(v.DateOf(on), locale.LongDate), problem.Text)
	}
	return problem
}

func (v *visit) whyRefused(refusal *schcp.Refusal) string {
	var args []any
	for _, arg := range refusal.Wording.Args {
		args = append(args, v.forGuest(arg))
	}
	if text := v.Refusal(refusal.Wording.Format, args...); text != "" {
		return text
	}
	switch refusal.Code {
	case schcp.CodeSlotUnavailable:
		return v.T("That time is not free.")
	case schcp.CodeLimited:
		return v.T("Online booking has reached a limit. Try again later, or contact %s.", v.Host.Name)
	case schcp.CodeInvalidRequest:
		return v.T("Something in the form or the link cannot be used. Please check it.")
	case schcp.CodeConflict:
		return v.T("Something has changed since you opened that page, so nothing was done.")
	default:
		return v.T("That cannot be done online. Please contact %s.", v.Host.Name)
	}
}

// forGuest puts one of a refusal's arguments into the visitor's language.
func (v *visit) forGuest(arg any) any {
	switch arg := arg.(type) {
	case timeline.Written:
		return v.Duration(time.Duration(arg))
	case string:
		lines := strings.Split(arg, "\n")
		for i, line := range lines {
			lines[i] = v.translated(line)
		}
		return strings.Join(lines, "\n")
	}
	return arg
}

// translated gives the host's translation of a text that is a service's name or one of its questions.
func (v *visit) translated(text string) string {
	for _, s := range v.Host.Services {
		if s.Name == text {
			return v.nameOf(s)
		}
		if i := slices.IndexFunc(s.Questions, func(q host.Question) bool { return q.Label == text }); i >= 0 {
			return v.words.Question(s.Questions[i]).Label
		}
	}
	return text
}

// refuseGoneTime goes with a page of the other times.
func (v *visit) refuseGoneTime() {
	v.Refuse(http.StatusConflict, cmp.Or(v.Problem.Text, v.T("That time is not free. Please choose another.")))
}
