package main

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

// The client shares the cores with the server. The SDK signs, decodes and verifies
// on every call, which takes longer than the server does to answer most reads, so a
// rate or a single read timed through it would measure the client. Those use the
// lean client in this file: requests are written out beforehand, and answers are
// parsed afterwards. Whatever a user does in several steps goes through the SDK.

const clients = 32

// request builds a request and lets sign finish it. A nil body makes it a GET.
func request(url string, body any, sign func(*http.Request, []byte)) []byte {
	method, content := http.MethodGet, []byte(nil)
	if body != nil {
		method, content = http.MethodPost, must.Get(json.Marshal(body))
	}
	r := must.Get(http.NewRequest(method, url, bytes.NewReader(content)))
	if body != nil {
		r.Header.Set("Content-Type", "application/json")
	}
	if sign != nil {
		sign(r, content)
	}
	var written bytes.Buffer
	must.Do(r.Write(&written))
	return written.Bytes()
}

// connection is one client.
type connection struct {
	net.Conn
	reader *bufio.Reader
	body   bytes.Buffer
}

func dial(address string) *connection {
	c := &connection{Conn: must.Get(net.Dial("tcp", address))}
	c.reader = bufio.NewReaderSize(c, 64<<10)
	return c
}

// do sends a request that must succeed. The body is valid until the next.
func (c *connection) do(request []byte) []byte {
	must.Do(c.SetDeadline(time.Now().Add(time.Minute)))
	must.Get(c.Write(request))
	response := must.Get(http.ReadResponse(c.reader, nil))
	defer response.Body.Close()
	c.body.Reset()
	must.Get(io.Copy(&c.body, response.Body))
	if response.StatusCode/100 != 2 {
		line, _, _ := bytes.Cut(request, []byte("\r\n"))
		insist(false, "%s gave %s: %.300s", line, response.Status, c.body.Bytes())
	}
	return c.body.Bytes()
}

// ask makes one request on a connection of its own.
func ask(address string, request []byte) []byte {
	c := dial(address)
	defer c.Close()
	return c.do(request)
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
		connections[i] = dial(l.addresses[i%len(l.addresses)])
		defer connections[i].Close()
	}
	var taken, done atomic.Int64
	began := time.Now()
	shareAmong(l.clients, l.clients, func(client int) {
		for n := int(taken.Add(1)) - 1; n < l.count; n = int(taken.Add(1)) - 1 {
			operation(connections[client], n)
			done.Add(1)
			if l.period != 0 && time.Since(began) >= l.period {
				return
			}
		}
	})
	return float64(done.Load()) / time.Since(began).Seconds()
}

// prepared are requests that each book one place.
type prepared struct {
	places   []place
	requests [][]byte
	verify   func(answer []byte, booked place)
}

// made checks the answers, which are nil for requests that were not sent, and lists the places booked.
func (p prepared) made(answers [][]byte) (made []place) {
	for n, answer := range answers {
		if answer != nil {
			p.verify(answer, p.places[n])
			made = append(made, p.places[n])
		}
	}
	return made
}

// book sends each request once, and returns the rate.
func (l load) book(bookings prepared) float64 {
	l.count = len(bookings.requests)
	answers := make([][]byte, l.count)
	rate := l.run(func(c *connection, n int) { answers[n] = slices.Clone(c.do(bookings.requests[n])) })
	bookings.made(answers)
	return rate
}

// shareAmong does count jobs, so many at a time. It fails if any job does.
func shareAmong(workers, count int, job func(n int)) {
	var group errgroup.Group
	group.SetLimit(workers)
	for n := range count {
		group.Go(func() error { return must.Try(func() { job(n) }) })
	}
	must.Do(group.Wait())
}

// share does many jobs at a time, so that their commits are grouped.
func share(count int, job func(n int)) { shareAmong(64, count, job) }

// localClient calls this machine's servers, and passes each request to before first.
func localClient(before func(*http.Request)) *http.Client {
	return &http.Client{Transport: testenv.Editing(outbound.Client{Reach: outbound.Local}, before)}
}
