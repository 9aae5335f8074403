// Package mcphttp serves a set of tools as stateless MCP over HTTP, and relays
// MCP from standard input to such a server.
//
// No session is kept, so every call is authenticated by its own HTTP request and
// any node can answer it.
package mcphttp

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/pencil-scheduling/pencil/internal/base/strictjson"
)

// Tool is one thing that an assistant can call.
type Tool struct {
	Name, Title, Description string
	// ReadOnly tools change nothing. Of the others, Destructive ones undo or
	// replace something, and Idempotent ones are safe to repeat.
	ReadOnly, Destructive, Idempotent bool
	// Local tools reach nobody outside the server.
	Local bool
	// Input describes the arguments. It is called once, at the server's first request.
	Input func() *jsonschema.Schema
	// Call runs the tool. An *Error is sent as a JSON-RPC error; any other error
	// is logged, and the caller learns only that the server failed.
	Call func(ctx context.Context, call Call) (Result, error)
}

// Call is one use of a tool.
type Call struct {
	// Arguments is a JSON object with no duplicate names.
	Arguments jsontext.Value
	// Request carried the call. Its body has been read into Body.
	Request *http.Request
	Body    []byte
}

// Result is what a tool answers.
type Result struct {
	// Text is for a model to read.
	Text string
	// Structured is a valid JSON object, or empty.
	Structured jsontext.Value
	// IsError marks a refusal that the model should read and act on.
	IsError bool
}

// Error is a JSON-RPC error.
type Error struct {
	Code    int            `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitzero"`
}

func (e *Error) Error() string { return e.Message }

// Typed completes a tool from a function on Go types. In is a struct whose
// jsonschema tags describe its members; those without omitempty or omitzero are
// listed as required, and run must check them. An argument that In does not have
// is refused, so a misspelling is never silently ignored. Out must encode as a
// JSON object. An error from run is shown to the model, so mask internal ones.
func Typed[In, Out any](tool Tool, run func(ctx context.Context, r *http.Request, in In) (out Out, text string, err error)) Tool {
	tool.Input = Schema[In]
	tool.Call = func(ctx context.Context, call Call) (Result, error) {
		var in In
		if err := strictjson.Decode(call.Arguments, &in); err != nil {
			return refusal(fmt.Errorf("the arguments do not fit the tool's schema: %w", err)), nil
		}
		out, text, err := run(ctx, call.Request, in)
		if err != nil {
			return refusal(err), nil
		}
		structured, err := json.Marshal(out)
		return Result{Text: text, Structured: structured}, err
	}
	return tool
}

func refusal(err error) Result { return Result{Text: err.Error(), IsError: true} }

// Schema describes the struct T in the plain JSON Schema that every model API
// takes: one type for each value, and no references. It allows no other members.
func Schema[T any]() *jsonschema.Schema {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		panic(fmt.Sprintf("%v cannot be a tool's input: %v", reflect.TypeFor[T](), err))
	}
	walk(schema, func(s *jsonschema.Schema) {
		if i := slices.IndexFunc(s.Types, func(t string) bool { return t != "null" }); i >= 0 {
			s.Type, s.Types = s.Types[i], nil
		}
	})
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	return schema
}

// OpenSchema is Schema for a protocol whose messages may have members that T lacks.
func OpenSchema[T any]() *jsonschema.Schema {
	schema := Schema[T]()
	walk(schema, func(s *jsonschema.Schema) {
		if extra := s.AdditionalProperties; extra != nil && extra.Not != nil {
			s.AdditionalProperties = nil
		}
	})
	return schema
}

func walk(s *jsonschema.Schema, visit func(*jsonschema.Schema)) {
	if s == nil {
		return
	}
	visit(s)
	walk(s.AdditionalProperties, visit)
	walk(s.Items, visit)
	for _, property := range s.Properties {
		walk(property, visit)
	}
}
