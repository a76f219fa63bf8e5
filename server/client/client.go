// Package client calls Tejun's HTTP interface. A refusal is a *wire.Problem.
//
// A call goes to the server that last answered. If that one is down or busy it is tried again, on
// the next, for as long as Config.RetryFor, unless a second try could do the work twice.
package client

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
	"unicode"
)

// DefaultRetryFor outlasts the restart of a server or of its database.
const DefaultRetryFor = 30 * time.Second

// Config says which servers to call, and as whom.
type Config struct {
	URLs      []string // each may itself be a list, joined by commas
	Token     string
	TokenFile string        // in place of Token. It is read for each call, so a token that is renewed there is used at once
	CAFile    string        // PEM certificates to trust, in place of the system's
	AllowHTTP bool          // send the token over plain HTTP beyond loopback
	RetryFor  time.Duration // zero means DefaultRetryFor
	UserAgent string
}

// A Client is safe for concurrent use.
type Client struct {
	urls          []string
	current       atomic.Int64 // an index of urls
	authorization atomic.Pointer[string]
	tokenFile     string
	transport     *http.Transport
	retryFor      time.Duration
	userAgent     string
}

// New checks the configuration. It makes no call.
func New(config Config) (*Client, error) {
	c := &Client{retryFor: cmp.Or(config.RetryFor, DefaultRetryFor), userAgent: cmp.Or(config.UserAgent, "tejun")}
	for text := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(config.URLs, ","), ",", " ")) {
		if err := checkURL(text, config.AllowHTTP); err != nil {
			return nil, err
		}
		c.urls = append(c.urls, strings.TrimRight(text, "/"))
	}
	if len(c.urls) == 0 {
		return nil, errors.New("no server is given: set TEJUN_URL")
	}
	c.SetToken(config.Token)
	err := checkToken(config.Token)
	if config.TokenFile != "" {
		err = c.useTokenFile(config.TokenFile)
	}
	if err != nil {
		return nil, err
	}
	roots, err := readRoots(config.CAFile)
	if err != nil {
		return nil, err
	}
	// With these, a connection to a host that has vanished fails within half a minute, even in a stream.
	keepAlive := net.KeepAliveConfig{Enable: true, Idle: 15 * time.Second, Interval: 5 * time.Second, Count: 3}
	c.transport = &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 5 * time.Second, KeepAliveConfig: keepAlive}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     45 * time.Second,
		DisableCompression:  true,
	}
	return c, nil
}

// SetToken replaces the token, for calls from now on.
func (c *Client) SetToken(token string) {
	token = strings.TrimSpace(token)
	if token != "" {
		token = "Bearer " + token
	}
	c.authorization.Store(&token)
}

// URL is that of the server that the next call goes to.
func (c *Client) URL() string { return c.urls[c.current.Load()] }

// Servers is how many servers the client knows.
func (c *Client) Servers() int { return len(c.urls) }

// Close drops the idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

func checkToken(token string) error {
	if strings.ContainsFunc(strings.TrimSpace(token), func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII }) {
		return errors.New("the token holds a space, a line break or a character that is not ASCII")
	}
	return nil
}

func checkURL(text string, allowHTTP bool) error {
	if strings.Contains(text, "@") {
		return errors.New("the server's URL must hold no user or password: set TEJUN_TOKEN")
	}
	u, err := url.Parse(text)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || strings.ContainsAny(text, "?#") {
		return fmt.Errorf("%q is not a server's URL, such as https://tejun.example.com", text)
	}
	if !allowHTTP && !IsSecure(u) {
		return fmt.Errorf("%s would get the token unencrypted: use https, or set TEJUN_ALLOW_HTTP=true", text)
	}
	return nil
}

// IsSecure reports whether a secret may be sent to a URL: it is https, or http to this machine.
func IsSecure(u *url.URL) bool {
	return u.Host != "" && (u.Scheme == "https" || u.Scheme == "http" && IsLoopback(u.Hostname()))
}

// IsLoopback reports whether a host is this machine alone, so that plain HTTP to it exposes nothing.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}
