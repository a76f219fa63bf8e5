package api_test

import (
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/tejun-scheduler/tejun/server/api"
)

// A pipeListener has its connections in memory, where a fake clock can time them.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error   { close(l); return nil }
func (l pipeListener) Addr() net.Addr { return &net.UnixAddr{} }

func TestOnlyAClientThatStopsReadingLosesItsConnection(t *testing.T) {
	const large, piece = 1 << 20, 64 << 10
	for name, c := range map[string]struct {
		size    int
		silence time.Duration // of the server, between the two halves of its reply
		pause   time.Duration // of the client, before each piece that it reads
		whole   bool
	}{
		"a slow reader":                 {size: large, pause: 14 * time.Second, whole: true},
		"a silent stream":               {size: large, silence: time.Hour, whole: true},
		"a stalled reader":              {size: large, pause: 31 * time.Second},
		"a stalled reader of a flush":   {size: 10, silence: time.Hour, pause: 31 * time.Second},
		"a stalled reader of the close": {size: 10, pause: 31 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				handler := api.New(api.Config{})
				handler.Router().GET("/reply", func(g *gin.Context) {
					_, _ = g.Writer.Write(make([]byte, c.size/2))
					if c.silence > 0 {
						g.Writer.Flush()
						time.Sleep(c.silence)
					}
					_, _ = g.Writer.Write(make([]byte, c.size/2))
				})
				server, listener := &http.Server{Handler: handler}, make(pipeListener)
				go func() { _ = server.Serve(listener) }()
				defer server.Close()
				client, accepted := net.Pipe()
				defer client.Close()
				listener <- accepted

				_, err := io.WriteString(client, "GET /reply HTTP/1.0\r\n\r\n")
				var received, n int64
				for err == nil {
					time.Sleep(c.pause)
					n, err = io.CopyN(io.Discard, client, piece)
					received += n
				}
				if whole := received > int64(c.size); whole != c.whole {
					t.Errorf("the client got %d bytes, with the headers, of a body of %d", received, c.size)
				}
			})
		})
	}
}
