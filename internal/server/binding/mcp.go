package binding

import (
	"context"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/pencil-scheduling/pencil/internal/base/mcphttp"
	"github.com/pencil-scheduling/pencil/internal/base/version"
	"github.com/pencil-scheduling/pencil/usp"
)

func describe[Request any](method usp.Method, about About) mcphttp.Tool {
	return mcphttp.Tool{
		Name: method.Name, Title: about.Title, Description: about.Description,
		ReadOnly: !method.Writes, Destructive: about.Destructive, Idempotent: method.Status != http.StatusCreated,
		Input: func() *jsonschema.Schema {
			schema := mcphttp.OpenSchema[Request]()
			if method.Access != usp.BusinessOnly {
				schema.Properties["_meta"] = metaSchema(method)
			}
			if method.Access == usp.Platform || method.Access == usp.Scoped {
				schema.Required = append(schema.Required, "_meta")
			}
			return schema
		},
	}
}

// metaSchema offers only the members of "_meta" that the method reads.
func metaSchema(method usp.Method) *jsonschema.Schema {
	meta := mcphttp.OpenSchema[usp.CallMeta]()
	facts := meta.Properties["usp"]
	delete(facts.Properties, "correlation_id")
	if !method.Writes {
		delete(facts.Properties, "idempotency_key")
	}
	if !method.Writes || method.Access != usp.Scoped {
		delete(facts.Properties, "if_match")
	}
	if method.Access == usp.Public {
		delete(facts.Properties, "authorization")
	} else {
		meta.Required, facts.Required = []string{"usp"}, []string{"profile"}
	}
	return meta
}

func (s *Server[T]) routeMCP() {
	var tools []mcphttp.Tool
	for i := range s.config.Operations {
		op := &s.config.Operations[i]
		tool := op.tool
		tool.Call = func(_ context.Context, call mcphttp.Call) (mcphttp.Result, error) {
			answer, failed := s.serveMCP(op, call)
			if failed != nil {
				return mcphttp.Result{}, rpcError(failed)
			}
			return mcphttp.Result{Text: answer.summary, Structured: answer.body}, nil
		}
		tools = append(tools, tool)
	}
	s.mux.Handle(s.config.Prefix+MCPPath, mcphttp.NewHandler(mcphttp.Options{
		Name: s.config.Name, Version: version.String(), Instructions: s.config.Instructions, Log: s.config.Log,
	}, tools))
}

func (s *Server[T]) serveMCP(op *Operation[T], call mcphttp.Call) (reply, *usp.Error) {
	var common struct {
		Meta usp.CallMeta              `json:"_meta"`
		Rest map[string]jsontext.Value `json:",embed"`
	}
	request := op.newRequest()
	for _, into := range []any{&common, request} {
		if failed := decode(call.Arguments, into); failed != nil {
			return reply{}, failed
		}
	}
	facts := common.Meta.USP
	in := &incoming{
		request: call.Request, body: call.Body, arguments: call.Arguments,
		profileURL: facts.Profile, authorization: facts.Authorization,
		idempotencyKey: facts.IdempotencyKey, ifMatch: facts.IfMatch,
	}
	if id := common.Rest[op.PathParameter()]; op.Access == usp.Scoped && id != nil {
		if failed := decode(id, &in.resource); failed != nil {
			return reply{}, failed
		}
	}
	return s.serve(op, in, request, nil)
}

func rpcError(failed *usp.Error) *mcphttp.Error {
	_, number := failed.Code.Numbers()
	data, _ := json.Marshal(failed, jsontext.AllowInvalidUTF8(true)) // Strings always encode.
	return &mcphttp.Error{Code: number, Message: failed.Error(), Data: data}
}

func failMCP(w http.ResponseWriter, r *http.Request, failed *usp.Error) {
	mcphttp.Refuse(w, r, failed.Problem().Status, rpcError(failed))
}
