// Package secret encrypts secrets at rest, and masks them in what tasks write.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

const keyBytes = 32

// A MasterKey encrypts the data key, which encrypts every secret. Rotating it therefore rewrites
// one value, and servers that are running go on.
type MasterKey struct {
	keyring *Keyring
}

// errWrongMasterKey means that the data key was wrapped under another master key.
var errWrongMasterKey = errors.New("TEJUN_MASTER_KEY is not the key that this database's secrets are encrypted under")

// ParseMasterKey reads a key in base64.
func ParseMasterKey(text string) (MasterKey, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil || len(key) != keyBytes {
		return MasterKey{}, errors.New("must be 32 bytes in base64; make one with: openssl rand -base64 32")
	}
	return MasterKey{newKeyring(key)}, nil
}

// NewDataKey makes a data key, and returns it wrapped.
func (m MasterKey) NewDataKey() string { return m.keyring.Seal(string(randomKey())) }

// Unwrap opens a wrapped data key.
func (m MasterKey) Unwrap(wrapped string) (*Keyring, error) {
	key, err := m.keyring.Open(wrapped)
	if err != nil {
		return nil, errWrongMasterKey
	}
	keyring := newKeyring([]byte(key))
	keyring.name = hex.EncodeToString(keyring.Digest([]byte("name"))[:4])
	return keyring, nil
}

// Wrap encrypts a keyring's data key.
func (m MasterKey) Wrap(k *Keyring) string { return m.keyring.Seal(string(k.key)) }

// A Keyring seals and opens secrets with AES-256-GCM.
//
// What a data key seals starts with that key's name and a dot, so that it can be told from what another
// has sealed. The master key and an attempt's key have no name: each seals for one place, which says what
// the key is, and which a program of an earlier release may have to read.
type Keyring struct {
	name   string
	key    []byte
	cipher cipher.AEAD
}

// KeyringOf makes the keyring of a key that a server has handed out. Any bytes will do.
func KeyringOf(key []byte) *Keyring {
	sum := sha256.Sum256(key)
	return newKeyring(sum[:])
}

func randomKey() []byte {
	key := make([]byte, keyBytes)
	rand.Read(key)
	return key
}

func newKeyring(key []byte) *Keyring {
	block, err := aes.NewCipher(key)
	if err != nil {
		panic(err) // only a key of the wrong length
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		panic(err) // only a cipher other than AES
	}
	return &Keyring{key: key, cipher: gcm}
}

// Name identifies a data key, and tells nothing of it.
func (k *Keyring) Name() string { return k.name }

// Seal encrypts a secret into ASCII text, which differs each time.
func (k *Keyring) Seal(plain string) string {
	sealed := base64.RawURLEncoding.EncodeToString(k.SealBytes([]byte(plain)))
	if k.name == "" {
		return sealed
	}
	return k.name + "." + sealed
}

// Open decrypts what Seal made. A text that names no key is taken to be under this one.
func (k *Keyring) Open(sealed string) (string, error) {
	name, encoded, named := strings.Cut(sealed, ".")
	if !named {
		name, encoded = k.name, sealed
	}
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil {
		return "", errDamaged
	}
	plain, err := k.OpenBytes(name, data)
	return string(plain), err
}

// SealBytes encrypts bulk data. The caller stores Name beside it.
func (k *Keyring) SealBytes(plain []byte) []byte { return k.cipher.Seal(nil, nil, plain, nil) }

// OpenBytes decrypts what SealBytes made under the named key.
func (k *Keyring) OpenBytes(name string, sealed []byte) ([]byte, error) {
	if name != k.name {
		return nil, fmt.Errorf("a stored secret cannot be decrypted: it is under the key %.16q, and this database's is %q",
			name, k.name)
	}
	plain, err := k.cipher.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, errDamaged
	}
	return plain, nil
}

var errDamaged = errors.New("a stored secret cannot be decrypted: it is damaged, or from another database")

// Digest is a keyed hash. Unlike a plain one, it gives a reader of the database no way to try
// guesses at a secret in the data.
func (k *Keyring) Digest(data []byte) []byte {
	hashKey := sha256.Sum256(append([]byte("digest"), k.key...))
	mac := hmac.New(sha256.New, hashKey[:])
	mac.Write(data)
	return mac.Sum(nil)
}
