package secret

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strings"
	"testing"
)

func TestSealedTextOpensOnlyUnderItsKey(t *testing.T) {
	keyring, other := KeyringOf([]byte("one")), KeyringOf([]byte("other"))
	for _, plain := range []string{"", "合言葉\x00\xff\n"} {
		sealed := keyring.Seal(plain)
		if opened, err := keyring.Open(sealed); err != nil || opened != plain {
			t.Errorf("%q opens as %q, %v", plain, opened, err)
		}
		if sealed == keyring.Seal(plain) {
			t.Errorf("%q is sealed alike twice", plain)
		}
		for _, damaged := range []string{"", sealed[:len(sealed)-4], "AAAA" + sealed, other.Seal(plain)} {
			if _, err := keyring.Open(damaged); err == nil {
				t.Errorf("%q opens", damaged)
			}
		}
	}
	if data := []byte("x"); bytes.Equal(keyring.Digest(data), other.Digest(data)) {
		t.Error("a digest does not depend on the key")
	}
}

func TestRewrappingKeepsSecretsReadable(t *testing.T) {
	master := func(letter string) MasterKey {
		key, err := ParseMasterKey(base64.StdEncoding.EncodeToString([]byte(strings.Repeat(letter, 32))) + "\r\n")
		if err != nil {
			t.Fatal(err)
		}
		return key
	}
	old, next := master("a"), master("b")
	before, err := old.Unwrap(old.NewDataKey())
	if err != nil {
		t.Fatal(err)
	}
	wrapped := next.Wrap(before)
	if _, err := old.Unwrap(wrapped); !errors.Is(err, errWrongMasterKey) {
		t.Errorf("the old key gives %v", err)
	}
	after, err := next.Unwrap(wrapped)
	if err != nil {
		t.Fatal(err)
	}
	if opened, _ := after.Open(before.Seal("word")); opened != "word" {
		t.Errorf("the secret opens as %q", opened)
	}
}

func TestDataKeyNamesItselfAndOpensUnnamedText(t *testing.T) {
	master := MasterKey{KeyringOf([]byte("master"))}
	ours, _ := master.Unwrap(master.NewDataKey())
	theirs, _ := master.Unwrap(master.NewDataKey())
	unnamed, named := strings.CutPrefix(ours.Seal("word"), ours.Name()+".")
	if !named || ours.Name() == theirs.Name() {
		t.Fatalf("%q is sealed under the key %q, and another is %q", unnamed, ours.Name(), theirs.Name())
	}
	if opened, err := ours.Open(unnamed); opened != "word" {
		t.Errorf("with no name it opens as %q, %v", opened, err)
	}
	_, err := ours.Open(theirs.Seal("word"))
	if err == nil || !strings.Contains(err.Error(), ours.Name()) || !strings.Contains(err.Error(), theirs.Name()) {
		t.Errorf("under another key: %v", err)
	}
	for _, sealed := range []string{master.Wrap(ours), KeyringOf([]byte("attempt")).Seal("word")} {
		if _, err := base64.RawURLEncoding.DecodeString(sealed); err != nil {
			t.Errorf("the first release could not read %q", sealed)
		}
	}
}
