package server

import (
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The content types of the doors that speak JSON.
const (
	JSONType    = "application/json"
	ProblemType = "application/problem+json"
)

// Send writes a whole answer. It may not be cached, unless the caller has set Cache-Control.
func Send(w http.ResponseWriter, status int, contentType string, body []byte) {
	header := w.Header()
	header.Set("Content-Type", contentType)
	header.Set("Content-Length", strconv.Itoa(len(body)))
	if header.Get("Cache-Control") == "" {
		header.Set("Cache-Control", "no-store")
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // It fails only if the client has gone.
}

// SendProblem writes a refusal, which must hold only strings and numbers, as JSON.
func SendProblem(w http.ResponseWriter, status int, problem any) {
	// A refusal may quote bytes of the request that are not UTF-8. Nothing else in it can fail.
	body, _ := json.Marshal(problem, jsontext.AllowInvalidUTF8(true))
	Send(w, status, ProblemType, body)
}

// SetRetryAfter tells the client how long to wait, if at all, rounded up to whole seconds.
func SetRetryAfter(w http.ResponseWriter, wait time.Duration) {
	if wait > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
	}
}

func plain(w http.ResponseWriter, status int, text string) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	Send(w, status, "text/plain; charset=utf-8", []byte(text+"\n"))
}
