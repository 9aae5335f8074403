package main

import (
	"context"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pencil-scheduling/pencil/usp"
)

// serveBaseline is what Pencil is compared with where there is no peer: net/http
// returning a file from memory, and the MCP SDK running a tool that does nothing.
func serveBaseline(port, file string) {
	answer := must(os.ReadFile(file))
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
	check((&http.Server{Addr: "127.0.0.1:" + port, Handler: mux, ReadHeaderTimeout: time.Minute}).ListenAndServe())
}

func toolCall[T any](url, name string, arguments T, sign func(*http.Request, []byte)) []byte {
	type params struct {
		Name      string `json:"name"`
		Arguments T      `json:"arguments"`
	}
	return request(url, struct {
		Version string `json:"jsonrpc"`
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  params `json:"params"`
	}{"2.0", 1, "tools/call", params{name, arguments}}, func(r *http.Request, body []byte) {
		if sign != nil {
			sign(r, body)
		}
		r.Header.Set("Accept", "application/json, text/event-stream")
		r.Header.Set("MCP-Protocol-Version", "2025-06-18")
	})
}

type toolAnswer[T any] struct {
	Result struct {
		Content *T   `json:"structuredContent"`
		IsError bool `json:"isError"`
	} `json:"result"`
}

// timeQueries is the median time of one client's requests, taken in turn. The last answer to each is returned.
func (b *bench) timeQueries(address string, requests [][]byte) (time.Duration, [][]byte) {
	c, answers := dial(address, 0), make([][]byte, len(requests))
	defer c.Close()
	began := time.Now()
	return timeEach(func(n int) {
		n %= len(requests)
		answers[n] = append(answers[n][:0], c.do(requests[n])...)
	}, func(done int) bool { return done < len(requests) || time.Since(began) < b.period/3 }), answers
}

func (b *bench) mcp() {
	server, empty := b.serve(b.copyOf(b.salon().database), 0), b.baseline(nil)
	defer server.stop()
	defer empty.stop()
	origin := b.url("salon")
	nothing, answers := b.timeQueries(empty.address, [][]byte{toolCall("http://"+empty.address+"/mcp", "nothing", struct{}{}, nil)})
	insist(parse[toolAnswer[struct{}]](answers[0]).Result.Content != nil, "the empty tool gave %.300s", answers[0])

	b.out.head("One client, median", "MCP", "REST", "An empty SDK tool", "MCP against their sum")
	for _, page := range []struct {
		name  string
		slots int
	}{{"USP availability, 50 slots", 50}, {"USP availability, a whole week", 5000}} {
		var overREST, overMCP [][]byte
		for _, w := range b.windows(7) {
			query := uspQuery(w)
			query.Limit = page.slots
			overREST = append(overREST, request(origin+"/usp/availability/query", query, nil))
			overMCP = append(overMCP, toolCall(origin+"/usp/mcp", usp.QueryAvailability.Name, query, nil))
		}
		rest, plain := b.timeQueries(server.address, overREST)
		tool, wrapped := b.timeQueries(server.address, overMCP)
		for n := range plain {
			want, got := parse[usp.AvailabilityResponse](plain[n]).Slots, parse[toolAnswer[usp.AvailabilityResponse]](wrapped[n]).Result.Content
			same := func(a, b usp.Slot) bool { return a.ID == b.ID }
			insist(len(want) >= 50 && got != nil && slices.EqualFunc(got.Slots, want, same), "MCP and REST differ: %.300s", wrapped[n])
		}
		b.out.row(page.name, took(tool), took(rest), took(nothing), b.against(mcpTarget, ratio(tool, rest+nothing)))
	}
}
