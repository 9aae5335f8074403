package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/usp"
)

// serveBaseline is what Pencil is compared with where there is no peer: net/http
// returning a file from memory, and the MCP SDK running a tool that does nothing.
func serveBaseline(port, file string) {
	answer := must.Get(os.ReadFile(file))
	size := strconv.Itoa(len(answer))
	tools := mcp.NewServer(&mcp.Implementation{Name: "baseline"}, nil)
	mcp.AddTool(tools, &mcp.Tool{Name: "nothing"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, struct{}, error) {
		return nil, struct{}{}, nil
	})
	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", size)
		// The client checks what arrives.
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = w.Write(answer)
	})
	must.Do((&http.Server{Addr: "127.0.0.1:" + port, Handler: mux, ReadHeaderTimeout: time.Minute}).ListenAndServe())
}

func toolCall(url, name string, arguments any, sign func(*http.Request, []byte)) []byte {
	call := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, name, must.Get(json.Marshal(arguments)))
	return request(url, jsontext.Value(call), func(r *http.Request, body []byte) {
		if sign != nil {
			sign(r, body)
		}
		r.Header.Set("Accept", "application/json, text/event-stream")
		r.Header.Set("MCP-Protocol-Version", "2025-06-18")
	})
}

// toolResult reads the answer to a toolCall that must have succeeded.
func toolResult[T any](body []byte) T {
	result := parse[struct {
		Result struct {
			Content *T   `json:"structuredContent"`
			IsError bool `json:"isError"`
		} `json:"result"`
	}](body).Result
	insist(result.Content != nil && !result.IsError, "a tool gave %.600s", body)
	return *result.Content
}

func (b *bench) mcp() {
	server, empty := b.serve(b.copyOf(b.salon().database), 0), b.baseline(nil)
	defer server.stop()
	defer empty.stop()
	origin := b.url("salon")
	timeEach := func(address string, requests [][]byte, verify func(n int, body []byte)) time.Duration {
		return b.timeReads(pace{len(requests), math.MaxInt, b.period / 3}, reads{address: address, requests: requests, verify: verify})
	}
	nothing := timeEach(empty.address, [][]byte{toolCall("http://"+empty.address+"/mcp", "nothing", struct{}{}, nil)},
		func(_ int, body []byte) { toolResult[struct{}](body) })

	b.out.head("One client, median", "MCP", "REST", "An empty SDK tool", "MCP against their sum")
	for _, page := range []struct {
		name  string
		slots int
	}{{"USP availability, 50 slots", 50}, {"USP availability, a whole week", 5000}} {
		var overREST, overMCP [][]byte
		for _, w := range b.windows(7) {
			query := uspQuery("cut", w)
			query.Limit = page.slots
			overREST = append(overREST, request(origin+"/usp/availability/query", query, nil))
			overMCP = append(overMCP, toolCall(origin+"/usp/mcp", usp.QueryAvailability.Name, query, nil))
		}
		idsOf := func(answer usp.AvailabilityResponse) []string {
			insist(len(answer.Slots) >= 50, "a week has only %d slots", len(answer.Slots))
			return mapped(answer.Slots, func(s usp.Slot) string { return s.ID })
		}
		want := make([][]string, len(overREST))
		rest := timeEach(server.address, overREST, func(n int, body []byte) { want[n] = idsOf(parse[usp.AvailabilityResponse](body)) })
		tool := timeEach(server.address, overMCP, func(n int, body []byte) {
			insistSame("the slots over MCP", idsOf(toolResult[usp.AvailabilityResponse](body)), want[n])
		})
		b.out.row(page.name, took(tool), took(rest), took(nothing), b.against(mcpTarget, ratio(tool, rest+nothing)))
	}
}
