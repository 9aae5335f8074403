package web

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// Problem is what went wrong, in its reader's words.
type Problem struct {
	// Status is that of the answer; zero means 200.
	Status int
	// Title heads a problem page. A page that is shown in spite of the problem has only Text.
	Title, Text string
	// Field and Reason are those of a refusal.
	Field  string
	Reason schcp.Reason
}

// RefusalIn returns the refusal in an error. It is nil if there is no error, or if
// the error is a failure of the server, whose cause is not for visitors.
func RefusalIn(err error) *schcp.Refusal {
	if refusal, ok := errors.AsType[*schcp.Refusal](err); ok && refusal.Code != schcp.CodeInternal {
		return refusal
	}
	return nil
}

// Refused reports whether an error is a refusal with this code.
func Refused(err error, code schcp.Code) bool {
	refusal := RefusalIn(err)
	return refusal != nil && refusal.Code == code
}

// ProblemOf shows a refusal's own words, and hides those of any other error.
func ProblemOf(err error) Problem {
	refusal := RefusalIn(err)
	if refusal == nil {
		return Problem{Status: http.StatusInternalServerError, Title: "Something went wrong", Text: "The server failed; its log has the cause."}
	}
	problem := Problem{Status: refusal.Code.Status(), Title: "That did not work", Text: Sentence(refusal.Detail), Reason: refusal.Reason}
	if refusal.Code == schcp.CodeNotFound {
		problem.Title = "Not found"
	}
	if refusal.Details != nil {
		problem.Field = refusal.Details.Field
	}
	return problem
}

// Explain puts an error into the door's words, and logs it if those hide it.
func (v *Visit) Explain(err error) Problem {
	problem := ProblemOf(err)
	if v.Words != nil {
		problem = v.Words(err)
	}
	if problem.Status == http.StatusInternalServerError && v.Ctx.Err() == nil {
		v.door.Log.ErrorContext(v.Ctx, "a page failed", "error", err)
	}
	return problem
}

// Fail makes an error the problem of the page that is rendered next.
func (v *Visit) Fail(err error) {
	v.Problem = v.Explain(err)
	if refusal := RefusalIn(err); refusal != nil && refusal.Details != nil && refusal.Details.RetryAfter > 0 {
		v.W.Header().Set("Retry-After", strconv.Itoa(int(time.Duration(refusal.Details.RetryAfter).Seconds())))
	}
}

// Refuse is Fail in a handler's own words.
func (v *Visit) Refuse(status int, text string) { v.Problem = Problem{Status: status, Text: text} }
