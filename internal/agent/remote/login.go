package remote

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	loginLimit = 30 * time.Second
	// A connection is asked for a sign of life at each keepAlive, and is broken after silenceLimit with none.
	keepAlive    = 15 * time.Second
	silenceLimit = time.Minute
)

// hostKeyAlgorithms are in the order that OpenSSH prefers.
var hostKeyAlgorithms = []string{
	ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256,
}

func keyTypeOf(algorithm string) string {
	if strings.HasPrefix(algorithm, "rsa-") {
		return ssh.KeyAlgoRSA
	}
	return algorithm
}

// logIn connects to the host. A host has a key of each of several types, and shows only one. A fingerprint
// does not say which type it is of, so each is asked for in turn. No secret is sent before a key has matched.
func (h *Host) logIn(ctx context.Context) (*ssh.Client, error) {
	trusted, err := h.login.HostKeys()
	if err != nil {
		return nil, Refused.errorf("the host_key of the target %s: %v", h.target, err)
	}
	algorithms := slices.DeleteFunc(slices.Clone(hostKeyAlgorithms), func(algorithm string) bool {
		return !slices.ContainsFunc(trusted, func(key spec.HostKey) bool { return key.Type == "" || key.Type == keyTypeOf(algorithm) })
	})
	if len(algorithms) == 0 {
		return nil, Refused.errorf("the host_key of the target %s is of no type that is safe: give an Ed25519, ECDSA or RSA key",
			h.target)
	}
	var shown []string
	for len(algorithms) > 0 {
		client, err := h.handshake(ctx, algorithms, trusted)
		untrusted, isUntrusted := errors.AsType[untrustedKey](err)
		if len(shown) > 0 && isUnnegotiable(err) {
			break // it has no key of the remaining types
		}
		if !isUntrusted {
			return client, h.explainLogin(ctx, err)
		}
		shown = append(shown, untrusted.Error())
		algorithms = slices.DeleteFunc(algorithms, func(algorithm string) bool { return keyTypeOf(algorithm) == untrusted.Type() })
	}
	return nil, Refused.errorf("the host key of %s is not the host_key of the target %s: the host shows %s",
		h.login.HostPort(), h.target, strings.Join(shown, " and "))
}

type untrustedKey struct{ ssh.PublicKey }

func (k untrustedKey) Error() string { return k.Type() + " " + ssh.FingerprintSHA256(k.PublicKey) }

func isUnnegotiable(err error) bool {
	_, found := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	return found
}

func (h *Host) handshake(ctx context.Context, algorithms []string, trusted []spec.HostKey) (*ssh.Client, error) {
	methods, err := h.authMethods()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, loginLimit)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", h.login.HostPort())
	if err != nil {
		return nil, err
	}
	keep := context.AfterFunc(ctx, func() { socket.Close() })
	conn, channels, requests, err := ssh.NewClientConn(watchedSocket{socket}, h.login.HostPort(), &ssh.ClientConfig{
		User: h.login.User, Auth: methods, HostKeyAlgorithms: algorithms,
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			shown := ssh.FingerprintSHA256(key)
			if slices.ContainsFunc(trusted, func(known spec.HostKey) bool { return known.Fingerprint == shown }) {
				return nil
			}
			return untrustedKey{key}
		},
	})
	if !keep() {
		return nil, errors.New("it did not answer within " + loginLimit.String())
	}
	if err != nil {
		return nil, err
	}
	return ssh.NewClient(conn, channels, requests), nil
}

func (h *Host) explainLogin(ctx context.Context, err error) error {
	switch {
	case err == nil || KindOf(err) != 0:
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case isUnnegotiable(err):
		return Refused.errorf("cannot agree with %s on a host key or a cipher: %v", h.login.HostPort(), err)
	case strings.Contains(err.Error(), "unable to authenticate"): // the library has no type for it
		return Refused.errorf("%s refuses the login of %s with the credential %s",
			h.login.HostPort(), h.login.User, h.login.Credential)
	}
	return Unreachable.errorf("cannot connect to %s: %v", h.login, err)
}

func (h *Host) authMethods() (methods []ssh.AuthMethod, err error) {
	if text := h.keys[wire.KeyPrivateKey]; text != "" {
		signer, err := parsePrivateKey(text, h.keys[wire.KeyPassphrase])
		if err != nil {
			return nil, Refused.errorf("cannot use the private_key of the credential %s: %v", h.login.Credential, err)
		}
		methods = append(methods, ssh.PublicKeys(signer))
	}
	if password := h.keys[wire.KeyPassword]; password != "" {
		methods = append(methods, h.passwordMethods(password)...)
	}
	if len(methods) == 0 {
		return nil, Refused.errorf("the credential %s has neither private_key nor password", h.login.Credential)
	}
	return methods, nil
}

func parsePrivateKey(text, passphrase string) (ssh.Signer, error) {
	key := []byte(strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")))
	if strings.HasPrefix(string(key), "PuTTY-User-Key-File") {
		return nil, errors.New("it is in PuTTY's format; export it as an OpenSSH key")
	}
	signer, err := ssh.ParsePrivateKey(key)
	if _, encrypted := errors.AsType[*ssh.PassphraseMissingError](err); !encrypted {
		return signer, err
	}
	if passphrase == "" {
		return nil, errors.New("it is encrypted, and the credential has no passphrase")
	}
	return ssh.ParsePrivateKeyWithPassphrase(key, []byte(passphrase))
}

// passwordMethods gives the password in either way that a host may ask for it, but only once:
// each wrong one brings the account nearer to being locked.
func (h *Host) passwordMethods(password string) []ssh.AuthMethod {
	given := false
	give := func() (string, error) {
		if given {
			return "", Refused.errorf("%s refuses the login of %s with the credential %s, or asks for more than a password",
				h.login.HostPort(), h.login.User, h.login.Credential)
		}
		given = true
		return password, nil
	}
	answer := func(_, _ string, questions []string, _ []bool) (answers []string, err error) {
		for range questions {
			text, err := give()
			if err != nil {
				return nil, err
			}
			answers = append(answers, text)
		}
		return answers, nil
	}
	return []ssh.AuthMethod{ssh.PasswordCallback(give), ssh.KeyboardInteractive(answer)}
}

// A watchedSocket fails once the other side has been silent for too long.
type watchedSocket struct{ net.Conn }

func (s watchedSocket) Read(p []byte) (int, error) {
	if err := s.SetReadDeadline(time.Now().Add(silenceLimit)); err != nil {
		return 0, err
	}
	return s.Conn.Read(p)
}
