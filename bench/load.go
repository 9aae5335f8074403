package main

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
)

// The client shares the cores with the server, so it does as little as it can
// while the clock runs: requests are written out beforehand, and answers are
// parsed afterwards.

const clients = 32

// request builds a request and lets sign finish it. A nil body makes it a GET.
func request(url string, body any, sign func(*http.Request, []byte)) []byte {
	method, content := http.MethodGet, []byte(nil)
	if body != nil {
		method, content = http.MethodPost, must(json.Marshal(body))
	}
	r := must(http.NewRequest(method, url, bytes.NewReader(content)))
	if body != nil {
		r.Header.Set("Content-Type", "application/json")
	}
	if sign != nil {
		sign(r, content)
	}
	var written bytes.Buffer
	check(r.Write(&written))
	return written.Bytes()
}

// connection is one client.
type connection struct {
	net.Conn
	// number tells the clients apart.
	number int
	reader *bufio.Reader
	body   bytes.Buffer
}

func dial(address string, number int) *connection {
	c := &connection{Conn: must(net.Dial("tcp", address)), number: number}
	c.reader = bufio.NewReaderSize(c, 64<<10)
	return c
}

// do sends a request that must succeed. The body is valid until the next.
func (c *connection) do(request []byte) []byte {
	check(c.SetDeadline(time.Now().Add(time.Minute)))
	must(c.Write(request))
	response := must(http.ReadResponse(c.reader, nil))
	defer response.Body.Close()
	c.body.Reset()
	must(io.Copy(&c.body, response.Body))
	if response.StatusCode/100 != 2 {
		line, _, _ := bytes.Cut(request, []byte("\r\n"))
		insist(false, "%s gave %s: %.300s", line, response.Status, c.body.Bytes())
	}
	return c.body.Bytes()
}

func parse[T any](body []byte) (value T) {
	check(json.Unmarshal(body, &value))
	return value
}

// load is a number of clients that share out numbered operations.
type load struct {
	addresses []string
	clients   int
	// It ends after count operations, or after period if that is set and comes first.
	count  int
	period time.Duration
}

// run returns the operations done each second.
func (l load) run(operation func(c *connection, n int)) float64 {
	connections := make([]*connection, l.clients)
	for i := range connections {
		connections[i] = dial(l.addresses[i%len(l.addresses)], i)
		defer connections[i].Close()
	}
	var next, done atomic.Int64
	began := time.Now()
	together(l.clients, func(client int) {
		for n := next.Add(1) - 1; int(n) < l.count && (l.period == 0 || time.Since(began) < l.period); n = next.Add(1) - 1 {
			operation(connections[client], int(n))
			done.Add(1)
		}
	})
	return float64(done.Load()) / time.Since(began).Seconds()
}

// send makes each request once, and keeps the answers.
func (l load) send(requests [][]byte) (rate float64, answers [][]byte) {
	l.count, answers = len(requests), make([][]byte, len(requests))
	return l.run(func(c *connection, n int) { answers[n] = slices.Clone(c.do(requests[n])) }), answers
}

// inRounds takes several measures by turns, so that the machine's drift touches
// them alike, and returns the median of each.
func (b *bench) inRounds(measures ...func() float64) []float64 {
	taken, medians := make([][]float64, len(measures)), make([]float64, len(measures))
	for range max(b.rounds, 1) {
		for i, measure := range measures {
			taken[i] = append(taken[i], measure())
		}
	}
	for i := range taken {
		medians[i] = middle(taken[i])
	}
	return medians
}

func middle[T cmp.Ordered](values []T) T {
	slices.Sort(values)
	return values[len(values)/2]
}

// together runs count jobs at once, and fails if any does.
func together(count int, job func(n int)) {
	failures := make([]error, count)
	var running sync.WaitGroup
	for n := range count {
		running.Go(func() { failures[n] = attempt(func() { job(n) }) })
	}
	running.Wait()
	if first := slices.IndexFunc(failures, func(err error) bool { return err != nil }); first >= 0 {
		check(failures[first])
	}
}

// medianOf times an operation that can be done only so often.
func medianOf(count int, operation func(n int)) time.Duration {
	return timeEach(operation, func(done int) bool { return done < count })
}

func timeEach(operation func(n int), more func(done int) bool) time.Duration {
	var each []time.Duration
	for more(len(each)) {
		start := time.Now()
		operation(len(each))
		each = append(each, time.Since(start))
	}
	return middle(each)
}
