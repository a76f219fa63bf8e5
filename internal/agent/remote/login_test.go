package remote

import (
	"crypto/ed25519"
	"errors"
	"net"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"golang.org/x/crypto/ssh"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func newPool(t *testing.T) *Pool {
	pool := NewPool(Identity{})
	t.Cleanup(pool.Close)
	return pool
}

func connect(t *testing.T, pool *Pool, login spec.SSH, keys map[string]string) (*Connection, error) {
	login.Credential = "c"
	connection, err := pool.Connect(t.Context(), &wire.Remote{Target: "host", SSH: &login, Keys: keys})
	if err == nil {
		connection.Release()
	}
	return connection, err
}

func fingerprint(t *testing.T, publicKey string) string {
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(publicKey))
	if err != nil {
		t.Fatal(err)
	}
	return ssh.FingerprintSHA256(key)
}

func TestLogin(t *testing.T) {
	dir := t.TempDir()
	locked, _ := testbed.SSHKey(t, filepath.Join(dir, "locked"), "-t", "ecdsa", "-N", "open sesame")
	stranger, strangersPublic := testbed.SSHKey(t, filepath.Join(dir, "stranger"), "-t", "ed25519", "-N", "")
	sshd, second := testbed.SSH(t), testbed.SSH(t, "AuthorizedKeysFile "+dir+"/locked.pub")
	own := map[string]string{"private_key": sshd.PrivateKey}
	for name, c := range map[string]struct {
		server  *testbed.SSHServer
		hostKey string
		keys    map[string]string
		refusal string
	}{
		"a .pub file":              {sshd, sshd.HostKey, own, ""},
		"the host's second key":    {sshd, sshd.OtherKey, own, ""},
		"its second's fingerprint": {sshd, fingerprint(t, sshd.OtherKey), own, ""},
		"ssh-keyscan, with CRLF":   {sshd, "\ufeff# host\r\n[host]:22 " + strangersPublic + "\r\nhost " + sshd.HostKey, own, ""},
		"a key saved on Windows":   {sshd, sshd.HostKey, map[string]string{"private_key": "\ufeff" + strings.ReplaceAll(sshd.PrivateKey, "\n", "\r\n")}, ""},
		"a passphrase":             {second, second.HostKey, map[string]string{"private_key": locked, "passphrase": "open sesame"}, ""},

		"a wrong host key":    {sshd, strangersPublic, own, "the host shows ssh-ed25519 " + fingerprint(t, sshd.HostKey)},
		"a wrong fingerprint": {sshd, fingerprint(t, strangersPublic), own, fingerprint(t, sshd.OtherKey)},
		"a stranger's key":    {sshd, sshd.HostKey, map[string]string{"private_key": stranger}, "refuses the login"},
		"no password taken":   {sshd, sshd.HostKey, map[string]string{"password": "open sesame"}, "refuses the login"},
		"no passphrase":       {second, second.HostKey, map[string]string{"private_key": locked}, "has no passphrase"},
		"a public key":        {sshd, sshd.HostKey, map[string]string{"private_key": strangersPublic}, "cannot use the private_key"},
		"no secret":           {sshd, sshd.HostKey, nil, "neither private_key nor password"},
	} {
		_, err := connect(t, newPool(t), spec.SSH{Address: c.server.Address, User: c.server.User, HostKey: c.hostKey}, c.keys)
		if (c.refusal == "") != (err == nil) || (err != nil && (KindOf(err) != Refused || !strings.Contains(err.Error(), c.refusal))) {
			t.Errorf("%s: %v", name, err)
		}
	}
	_, err := connect(t, newPool(t), spec.SSH{Address: testbed.ReservedAddress(t), User: "u", HostKey: sshd.HostKey}, own)
	if KindOf(err) != Unreachable {
		t.Errorf("where nothing listens: %v", err)
	}
}

func TestAConnectionServesOnlyTheSameLogin(t *testing.T) {
	sshd, pool := testbed.SSH(t), newPool(t)
	relay := testbed.RelayTo(t, "tcp", sshd.Address)
	login, own := spec.SSH{Address: relay.Address, User: sshd.User, HostKey: sshd.HostKey}, map[string]string{"private_key": sshd.PrivateKey}
	first, _ := connect(t, pool, login, own)
	if again, err := connect(t, pool, login, own); err != nil || again != first {
		t.Errorf("the connection is not used again: %v", err)
	}
	if _, err := connect(t, pool, login, map[string]string{"password": "guess"}); KindOf(err) != Refused {
		t.Errorf("with another credential: %v", err)
	}
	relay.Cut()
	if again, err := connect(t, pool, login, own); err != nil || again == first {
		t.Errorf("a broken connection is not replaced: %v", err)
	}
}

// OpenSSH checks passwords against the host's accounts, which a test must not change. So this server is the library's.
func TestAPasswordIsGivenOnceAndOnlyToTheRightHost(t *testing.T) {
	_, private, _ := ed25519.GenerateKey(nil)
	signer, _ := ssh.NewSignerFromKey(private)
	_, stranger := testbed.SSHKey(t, t.TempDir()+"/key", "-t", "ed25519", "-N", "")
	var tries atomic.Int64
	check := func(password string) (*ssh.Permissions, error) {
		tries.Add(1)
		if password != "right" {
			return nil, errors.New("wrong")
		}
		return nil, nil
	}
	for _, plainly := range []bool{true, false} {
		config := &ssh.ServerConfig{KeyboardInteractiveCallback: func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, err := ask("", "", []string{"Password: "}, []bool{false})
			if err != nil {
				return nil, err
			}
			return check(answers[0])
		}}
		if plainly {
			config.PasswordCallback = func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) { return check(string(password)) }
		}
		config.AddHostKey(signer)
		address, hostKey := serve(t, config), ssh.FingerprintSHA256(signer.PublicKey())
		for _, c := range []struct {
			hostKey, password string
			kind              FailureKind
			tries             int64
		}{{hostKey, "right", 0, 1}, {hostKey, "mistaken", Refused, 1}, {stranger, "right", Refused, 0}} {
			_, err := connect(t, newPool(t), spec.SSH{Address: address, User: "u", HostKey: c.hostKey}, map[string]string{"password": c.password})
			if given := tries.Swap(0); KindOf(err) != c.kind || given != c.tries || (err != nil && strings.Contains(err.Error(), c.password)) {
				t.Errorf("%+v: it was given %d times: %v", c, given, err)
			}
		}
	}
}

func serve(t *testing.T, config *ssh.ServerConfig) (address string) {
	return testbed.Serve(testbed.Listen(t), func(socket net.Conn) {
		go ssh.NewServerConn(socket, config) //nolint:errcheck // the client judges the login
	})
}

func TestTheHostsIdentityIsOnlyForTheBucketsAllowed(t *testing.T) {
	identity := credentials.NewStaticV4("host", "secret", "")
	pool := NewPool(Identity{Buckets: []string{"allowed"}, Credentials: identity})
	for _, c := range []struct {
		s3   spec.S3
		used bool
	}{{spec.S3{Bucket: "allowed"}, true}, {spec.S3{Bucket: "other"}, false}, {spec.S3{Bucket: "allowed", Credential: "empty"}, false}} {
		signer, err := pool.signerFor(&wire.Remote{S3: &c.s3})
		if (signer == identity) != c.used || (KindOf(err) == Refused) == c.used {
			t.Errorf("%+v: %v", c.s3, err)
		}
	}
}
