package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	netmail "net/mail"
	"net/url"
	"os"
	"strconv"

	"github.com/wneessen/go-mail"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/tejun-scheduler/tejun/server/client"
)

// DefaultSMTPScope is that of Microsoft 365.
const DefaultSMTPScope = "https://outlook.office365.com/.default"

// SMTPConfig says which server mail goes through, and how to sign in there.
type SMTPConfig struct {
	// URL is like smtp://user:password@host:587?from=tejun@example.com. With a user, STARTTLS is required;
	// without, it is used if offered, unless tls=none. smtps:// speaks TLS from the start.
	URL string

	// With these, the URL's user signs in by XOAUTH2, with a token from OAuth's client credentials grant.
	TokenURL, ClientID, ClientSecret, Scope string
}

// passwordMechanisms are in order of preference. A password is only ever sent over TLS.
var passwordMechanisms = []mail.SMTPAuthType{
	mail.SMTPAuthSCRAMSHA256PLUS, mail.SMTPAuthSCRAMSHA256, mail.SMTPAuthSCRAMSHA1PLUS, mail.SMTPAuthSCRAMSHA1,
	mail.SMTPAuthNTLM, mail.SMTPAuthCramMD5, mail.SMTPAuthPlain, mail.SMTPAuthLogin,
}

// NewMailer checks the configuration, and makes no call. With no URL it returns nil.
func NewMailer(config SMTPConfig) (*Mailer, error) {
	if config == (SMTPConfig{}) {
		return nil, nil
	}
	u, err := parseSMTPURL(config.URL)
	if err != nil {
		return nil, err
	}
	m := &Mailer{host: u.Hostname(), dial: (&net.Dialer{Timeout: attemptTimeout}).DialContext}
	m.tokens, err = config.tokenSource(u.User)
	if err != nil {
		return nil, err
	}
	self, _ := os.Hostname()
	sender := "tejun@" + cmp.Or(self, "localhost")
	if m.tokens != nil {
		sender = u.User.Username() // a token is good for its own mailbox
	}
	m.from, err = netmail.ParseAddress(cmp.Or(u.Query().Get("from"), sender))
	if err != nil {
		return nil, errors.New("--smtp-url: from is not an e-mail address; write + as %2B")
	}

	port, security := "25", mail.WithTLSPolicy(mail.TLSOpportunistic)
	switch {
	case u.Scheme == "smtps":
		port, security = "465", mail.WithSSL()
		m.implicitTLS = &tls.Config{ServerName: m.host, MinVersion: tls.VersionTLS12}
	case u.User != nil:
		port, security = "587", mail.WithTLSPolicy(mail.TLSMandatory)
	case u.Query().Has("tls"):
		security = mail.WithTLSPolicy(mail.NoTLS)
	}
	number, _ := strconv.Atoi(cmp.Or(u.Port(), port))
	m.options = []mail.Option{security, mail.WithPort(number), mail.WithoutNoop(), mail.WithoutRset()}
	if u.User != nil {
		password, _ := u.User.Password()
		m.options = append(m.options,
			mail.WithUsername(u.User.Username()), mail.WithPassword(password), mail.WithOpportunisticSMTPAuth(passwordMechanisms...))
	}
	if _, err := mail.NewClient(m.host, m.options...); err != nil {
		return nil, fmt.Errorf("--smtp-url: %w", err)
	}
	return m, nil
}

// parseSMTPURL never quotes the URL, which may hold a password.
func parseSMTPURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "smtp" && u.Scheme != "smtps" {
		return nil, errors.New("--smtp-url is not valid; " +
			"write one like smtp://user:password@host:587?from=tejun@example.com, with the password URL-encoded")
	}
	query := u.Query()
	for key := range query {
		if key != "from" && (key != "tls" || query.Get(key) != "none" || u.Scheme == "smtps" || u.User != nil) {
			return nil, errors.New("--smtp-url takes from=ADDRESS and, with smtp:// and no password, tls=none")
		}
	}
	return u, nil
}

// tokenSource is nil unless OAuth is configured. It keeps a token until that is about to expire.
func (c SMTPConfig) tokenSource(user *url.Userinfo) (oauth2.TokenSource, error) {
	if c == (SMTPConfig{URL: c.URL}) {
		return nil, nil
	}
	_, hasPassword := user.Password()
	endpoint, err := url.Parse(c.TokenURL)
	switch {
	case c.TokenURL == "" || c.ClientID == "" || c.ClientSecret == "":
		return nil, errors.New("--smtp-oauth-token-url, --smtp-oauth-client-id and --smtp-oauth-client-secret are needed together")
	case err != nil || !client.IsSecure(endpoint):
		return nil, errors.New("--smtp-oauth-token-url must be an https URL")
	case user.Username() == "" || hasPassword:
		return nil, errors.New("with OAuth, --smtp-url names the mailbox and no password: smtp://tejun%40example.com@host")
	}
	grant := clientcredentials.Config{
		TokenURL: c.TokenURL, ClientID: c.ClientID, ClientSecret: c.ClientSecret, Scopes: []string{cmp.Or(c.Scope, DefaultSMTPScope)},
	}
	return grant.TokenSource(context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: attemptTimeout})), nil
}
