//go:build unix

package testbed

import (
	"cmp"
	"crypto/tls"
	"net"
	"net/textproto"
	"strings"
)

// An SMTPServer is a mail server whose replies a test chooses.
type SMTPServer struct {
	TLS *tls.Config // offers STARTTLS and AUTH
	// Reply gets each command, "" for the greeting and "." for the end of a message. With "" it takes the usual reply.
	Reply func(command string) string
}

// Serve answers the connections of a listener until it is closed.
func (s SMTPServer) Serve(listener net.Listener) {
	Serve(listener, func(conn net.Conn) { go s.Converse(conn) })
}

// Converse answers one client until it hangs up.
func (s SMTPServer) Converse(conn net.Conn) {
	defer conn.Close()
	usual := map[string]string{
		"": "220 ready", "EHLO": "250 hello", "STARTTLS": "220 go ahead",
		"AUTH": "235 welcome", "DATA": "354 go on", "QUIT": "221 bye",
	}
	if s.TLS != nil {
		usual["EHLO"] = "250-hello\r\n250-STARTTLS\r\n250 AUTH PLAIN XOAUTH2"
	}
	text := textproto.NewConn(conn)
	var command string
	for {
		verb, _, _ := strings.Cut(command, " ")
		reply := cmp.Or(s.Reply(command), usual[verb], "250 ok")
		err := text.PrintfLine("%s", reply)
		if verb == "STARTTLS" {
			text = textproto.NewConn(tls.Server(conn, s.TLS))
		}
		if err == nil && strings.HasPrefix(reply, "354") {
			command = "."
			_, err = text.ReadDotBytes()
		} else if err == nil {
			command, err = text.ReadLine()
		}
		if err != nil {
			return
		}
	}
}
