package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
)

// A line is one connection that the calling goroutine writes and reads itself. http.Transport hands
// each call through two others, and an agent's exchange would pay for that between any two steps.
type line struct {
	transport *http.Transport // for its settings, and for calls through a proxy

	mu     sync.Mutex
	server string
	conn   net.Conn
	stream *bufio.ReadWriter
}

// RoundTrip reads the whole reply. It never sends a call twice.
func (l *line) RoundTrip(request *http.Request) (*http.Response, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if server := request.URL.Scheme + request.URL.Host; l.conn == nil || server != l.server {
		l.hangUp()
		if proxy, err := l.transport.Proxy(request); proxy != nil || err != nil {
			return l.transport.RoundTrip(request)
		}
		if err := l.dial(request); err != nil {
			return nil, err
		}
		l.server = server
	}
	conn := l.conn
	spare := context.AfterFunc(request.Context(), func() { conn.Close() })
	response, err := l.converse(request)
	if spared := spare(); !spared && err != nil {
		err = context.Cause(request.Context())
	} else if spared && err == nil && !response.Close {
		return response, nil
	}
	l.hangUp()
	return response, err
}

func (l *line) dial(request *http.Request) error {
	port := request.URL.Port()
	if port == "" {
		port = request.URL.Scheme
	}
	conn, err := l.transport.DialContext(request.Context(), "tcp", net.JoinHostPort(request.URL.Hostname(), port))
	if err != nil {
		return err
	}
	if request.URL.Scheme == "https" {
		config := l.transport.TLSClientConfig.Clone()
		config.ServerName, config.NextProtos = request.URL.Hostname(), nil
		conn = tls.Client(conn, config) // the first write shakes hands
	}
	l.conn, l.stream = conn, bufio.NewReadWriter(bufio.NewReaderSize(conn, 32<<10), bufio.NewWriterSize(conn, 32<<10))
	return nil
}

func (l *line) converse(request *http.Request) (*http.Response, error) {
	// A server that refuses a long call may answer, and hang up, before it is all written.
	unsent := request.Write(l.stream.Writer)
	if unsent == nil {
		unsent = l.stream.Flush()
	}
	response, err := http.ReadResponse(l.stream.Reader, request)
	if err != nil {
		return nil, cmp.Or(unsent, err)
	}
	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	response.Body, response.Close = io.NopCloser(bytes.NewReader(body)), response.Close || unsent != nil
	return response, nil
}

func (l *line) hangUp() {
	if l.conn != nil {
		l.conn.Close()
		l.conn = nil
	}
}

func (l *line) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hangUp()
}
