package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/server/client"
)

const (
	headerTimeout  = 10 * time.Second
	bodyTimeout    = 2 * time.Minute
	idleTimeout    = 2 * time.Minute
	stopTimeout    = 10 * time.Second
	maxHeaderBytes = 64 << 10
)

// An endpoint is a server's open port.
type endpoint struct {
	listener net.Listener
	tls      *tls.Config // nil for plain HTTP
	url      string
}

// listen opens the port, and settles the public URL.
func (n *node) listen(ctx context.Context) (*endpoint, error) {
	config := &n.config
	if config.PublicURL != "" && !isOrigin(config.PublicURL) { // the console's links start at the root
		return nil, fmt.Errorf("--public-url %q is not a URL like https://tejun.example.com, with no path", config.PublicURL)
	}

	e, scheme := &endpoint{}, "http"
	if (config.TLSCert == "") != (config.TLSKey == "") {
		return nil, errors.New("--tls-cert and --tls-key are needed together")
	}
	if config.TLSCert != "" {
		certificate, err := openCertificate(config.TLSCert, config.TLSKey, n.log)
		if err != nil {
			return nil, err
		}
		e.tls, scheme = &tls.Config{GetCertificate: certificate.get, MinVersion: tls.VersionTLS12}, "https"
	}

	address := cmp.Or(config.Listen, DefaultListen)
	var err error
	e.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w; choose another address with --listen",
			address, cmp.Or(errors.Unwrap(err), err))
	}

	host, _, _ := net.SplitHostPort(address)
	_, port, _ := net.SplitHostPort(e.listener.Addr().String())
	if e.tls == nil && !client.IsLoopback(host) {
		n.log.Warn("serving plain HTTP beyond loopback: give --tls-cert, or put a proxy with TLS in front", "address", address)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	e.url = scheme + "://" + net.JoinHostPort(host, port)
	config.PublicURL = strings.TrimRight(cmp.Or(config.PublicURL, e.url), "/")
	return e, nil
}

// isOrigin reports whether a text is an HTTP or HTTPS URL with nothing after its host and port.
func isOrigin(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https") && strings.Trim(u.RequestURI(), "/") == ""
}

func (n *node) serve(ctx context.Context, e *endpoint, site *supervisor) error {
	server := &http.Server{
		Handler:           site,
		TLSConfig:         e.tls,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(n.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() {
		if e.tls != nil {
			failed <- server.ServeTLS(e.listener, "", "")
		} else {
			failed <- server.Serve(e.listener)
		}
	}()
	if n.config.Ready != nil {
		n.config.Ready(e.url)
	}

	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	site.drain()
	limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	if err := server.Shutdown(limited); err != nil {
		n.log.Warn("closing calls that did not finish in time", "waited", stopTimeout)
		return server.Close()
	}
	return nil
}
