package client

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestATokenFileAsPeopleSaveIt(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	for text, want := range map[string]string{
		"ab\n":                           "ab",
		"\ufeffab\r\n":                   "ab",
		"\xff\xfea\x00b\x00\r\x00\n\x00": "ab",
		"\r\n":                           "",
	} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		token, err := ReadToken(file)
		if token != want || (want == "") != (err != nil && strings.Contains(err.Error(), "is empty")) {
			t.Errorf("%q: got %q, %v", text, token, err)
		}
	}
}
