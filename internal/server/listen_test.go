package server

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"testing"
)

func listen(t *testing.T, s *Server) (address string, stop func(), ended <-chan error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() { result <- s.Serve(ctx, listener, nil) }()
	return listener.Addr().String(), stop, result
}

// send opens a connection and writes as much of a request as it is given.
func send(t *testing.T, address, text string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	if _, err := io.WriteString(conn, text); err != nil {
		t.Fatal(err)
	}
	return conn
}

func get(path string) string {
	return "GET " + path + " HTTP/1.1\r\nHost: salon.localhost:8080\r\n\r\n"
}

func wantOK(t *testing.T, conn net.Conn) {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("got %+v, %v", response, err)
	}
}

func TestAnswersOfAnyLengthArriveWhole(t *testing.T) {
	text := make([]byte, 100_000)
	for i := range text {
		text[i] = byte(i % 251)
	}
	s := newServer(Options{})
	s.Mount("parts", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		first, _ := strconv.Atoi(r.FormValue("first"))
		size, _ := strconv.Atoi(r.FormValue("size"))
		if r.FormValue("sized") == "true" {
			w.Header().Set("Content-Length", strconv.Itoa(size))
		}
		_, _ = w.Write(text[:first])
		_, _ = w.Write(text[first:size])
	}), "/parts")
	address, _, _ := listen(t, s)
	conn := send(t, address, "")
	answers := bufio.NewReader(conn)
	for _, size := range []int{4000, smallAnswer, smallAnswer + 1, len(text)} {
		for _, first := range []int{0, 1, 3900, size / 2, size} {
			for _, sized := range []bool{true, false} {
				_, _ = io.WriteString(conn, get(fmt.Sprintf("/parts?first=%d&size=%d&sized=%v", first, size, sized)))
				response, err := http.ReadResponse(answers, nil)
				if err != nil {
					t.Fatal(err)
				}
				if body, err := io.ReadAll(response.Body); err != nil || !bytes.Equal(body, text[:size]) {
					t.Fatalf("%d bytes, the first %d apart, came as %d others: %v", size, first, len(body), err)
				}
			}
		}
	}
}

// slowDoor holds one request from when entered is closed until leave is.
func slowDoor(s *Server) (entered, leave chan struct{}) {
	entered, leave = make(chan struct{}), make(chan struct{})
	s.Mount("slow", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		close(entered)
		if <-leave; r.Context().Err() != nil {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}), "/slow")
	return entered, leave
}

func TestShutdownLetsRequestsFinish(t *testing.T) {
	s := newServer(Options{})
	entered, leave := slowDoor(s)
	address, stop, ended := listen(t, s)
	silent, working := send(t, address, ""), send(t, address, get("/slow"))
	<-entered
	stop()
	if _, err := silent.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the unused connection got %v", err)
	}
	close(leave)
	wantOK(t, working)
	if err := <-ended; err != nil {
		t.Error(err)
	}
}

func TestSlowClientsMakeWayForNewOnes(t *testing.T) {
	s := newServer(Options{})
	s.conns.limit = 10
	entered, leave := slowDoor(s)
	address, _, _ := listen(t, s)
	working := send(t, address, get("/slow"))
	<-entered
	oldest := send(t, address, "POST / HTTP/1.1\r\nHost: salon.localhost:8080\r\nContent-Length: 9\r\n\r\nhalf")
	for range 20 {
		send(t, address, "GET / HT")
	}
	wantOK(t, send(t, address, get("/")))
	if answer, _ := io.ReadAll(oldest); len(answer) > 0 {
		t.Errorf("the oldest slow client got %q", answer)
	}
	close(leave)
	wantOK(t, working)
}

func TestSlowReadersKeepNobodyOutAndAreDroppedOldestFirst(t *testing.T) {
	s := newServer(Options{})
	// Each answer is too large for the sockets' buffers, and two fit the budget.
	large, cutOff := make([]byte, largeAnswerBudget/2), make(chan string, 3)
	s.Mount("large", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := w.Write(large); err != nil {
			cutOff <- r.URL.Path
		}
	}), "/large/")
	address, _, _ := listen(t, s)
	var answers []*http.Response
	for _, path := range []string{"/large/1", "/large/2", "/large/3"} {
		response, err := http.ReadResponse(bufio.NewReader(send(t, address, get(path))), nil)
		if err != nil {
			t.Fatal(err)
		}
		answers = append(answers, response)
	}
	if path := <-cutOff; path != "/large/1" {
		t.Errorf("%s was cut off", path)
	}
	if working := s.limits.working.Taken(); working != 0 {
		t.Errorf("%d requests count as working, and only wait to be read", working)
	}
	for _, response := range answers[1:] {
		if n, err := io.Copy(io.Discard, response.Body); err != nil || n != int64(len(large)) {
			t.Errorf("read %d bytes, %v", n, err)
		}
	}
}
