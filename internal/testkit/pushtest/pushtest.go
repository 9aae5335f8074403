// Package pushtest is a push service on loopback, and the browser behind it. It checks
// each message's VAPID signature (RFC 8292), and decrypts it (RFC 8291).
//
//	phone := pushtest.New(t)
//	ana.Subscribe(phone)
//	message := phone.Await()
package pushtest

import (
	"crypto/ecdh"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/notify"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

// Message is one that has arrived.
type Message struct {
	// Data is what a service worker is given, and the rest of Push is what that says.
	Data []byte
	notify.Push
	Header http.Header
	// Subject is whom the push service could turn to.
	Subject string
}

// Phone is one subscription.
type Phone struct {
	Endpoint string

	t        testing.TB
	key      *ecdh.PrivateKey
	secret   []byte
	siteKey  atomic.Pointer[string]
	refusal  atomic.Int64
	calls    atomic.Int64
	messages chan Message
}

var encoding = base64.RawURLEncoding

// New starts the service for the length of the test. A message that is malformed fails the test.
func New(t testing.TB) *Phone {
	const secretSize, mostKept = 16, 200
	p := &Phone{t: t, key: must.Get(ecdh.P256().GenerateKey(rand.Reader)), secret: make([]byte, secretSize), messages: make(chan Message, mostKept)}
	rand.Read(p.secret)
	server := httptest.NewServer(http.HandlerFunc(p.receive))
	t.Cleanup(server.Close)
	p.Endpoint = server.URL + "/push/" + rand.Text()
	return p
}

// Subscribe returns what pushManager.subscribe would, as JSON. Only the site with that key may then send.
func (p *Phone) Subscribe(siteKey string) string {
	p.siteKey.Store(&siteKey)
	return fmt.Sprintf(`{"endpoint":%q,"expirationTime":null,"keys":{"p256dh":%q,"auth":%q}}`,
		p.Endpoint, encoding.EncodeToString(p.key.PublicKey().Bytes()), encoding.EncodeToString(p.secret))
}

// Refuse has every message answered with a status; 0 takes them again.
func (p *Phone) Refuse(status int) { p.refusal.Store(int64(status)) }

// Calls counts the messages that have been sent, refused ones too.
func (p *Phone) Calls() int { return int(p.calls.Load()) }

// Take returns what has arrived and has not been returned yet.
func (p *Phone) Take() (messages []Message) {
	for len(p.messages) > 0 {
		messages = append(messages, <-p.messages)
	}
	return messages
}

// Await returns the next message, once it has arrived.
func (p *Phone) Await() Message {
	p.t.Helper()
	select {
	case message := <-p.messages:
		return message
	case <-time.After(time.Minute):
		p.t.Fatal("no push message arrived")
		return Message{}
	}
}

func (p *Phone) receive(w http.ResponseWriter, r *http.Request) {
	p.calls.Add(1)
	if status := p.refusal.Load(); status != 0 {
		w.WriteHeader(int(status))
		return
	}
	message, err := p.read(r)
	if err != nil {
		p.t.Errorf("a push message was refused: %v", err)
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	p.messages <- message
	w.WriteHeader(http.StatusCreated)
}

var topicForm = regexp.MustCompile(`^[\w-]{0,32}$`)

func (p *Phone) read(r *http.Request) (message Message, err error) {
	const mostBytes = 4096
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return message, err
	}
	message.Header = r.Header
	if len(body) > mostBytes || r.Header.Get("Content-Encoding") != "aes128gcm" || r.Header.Get("TTL") == "" || !topicForm.MatchString(r.Header.Get("Topic")) {
		return message, fmt.Errorf("it has %d bytes, and the header %v", len(body), r.Header)
	}
	if message.Subject, err = p.checkSender(r); err != nil {
		return message, err
	}
	if message.Data, err = p.decrypt(body); err != nil {
		return message, err
	}
	return message, json.Unmarshal(message.Data, &message.Push)
}
