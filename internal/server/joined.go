package server

import (
	"io"
	"net"
)

// httpBuffer is the size of net/http's own. It sends a longer answer in two writes:
// one full buffer, and the rest. Each costs a packet and wakes the reader.
const httpBuffer = 4 << 10

// joiningListener accepts connections that can send those two as one.
type joiningListener struct{ net.Listener }

func (l joiningListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		return &joiningConn{TCPConn: tcp}, nil
	}
	return conn, err
}

// joiningConn is written to by one goroutine, which rules out TLS.
type joiningConn struct {
	*net.TCPConn
	joining bool
	held    []byte
}

// join writes p through w, which ends in c. Nothing is held back once it returns.
func (c *joiningConn) join(w io.Writer, p []byte) (int, error) {
	c.joining = len(p) > 2*httpBuffer
	n, err := w.Write(p)
	if c.joining = false; len(c.held) > 0 && err == nil {
		_, err = c.Write(nil)
	}
	return n, err
}

func (c *joiningConn) Write(p []byte) (int, error) {
	held := c.held
	switch {
	case len(held) > 0:
		c.held = held[:0]
		n, err := (&net.Buffers{held, p}).WriteTo(c.TCPConn)
		return max(0, int(n)-len(held)), err
	case c.joining && len(p) <= httpBuffer:
		c.held = append(held, p...)
		return len(p), nil
	}
	return c.TCPConn.Write(p)
}
