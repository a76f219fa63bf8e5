package client

import (
	"crypto/x509"
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadToken returns the token that a file holds.
func ReadToken(file string) (string, error) {
	text, err := readText(file)
	if err != nil {
		return "", fmt.Errorf("the token file: %w", err)
	}
	token := strings.TrimSpace(string(text))
	if token == "" {
		return "", fmt.Errorf("the token file %s is empty", file)
	}
	return token, nil
}

func readRoots(file string) (roots *x509.CertPool, err error) {
	if file == "" {
		return roots, nil
	}
	text, err := readText(file)
	if err != nil {
		return nil, fmt.Errorf("the CA file: %w", err)
	}
	roots = x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("the CA file %s holds no PEM certificate", file)
	}
	return roots, nil
}

// readText follows a byte order mark, since PowerShell's > writes UTF-16.
func readText(file string) ([]byte, error) {
	data, err := os.ReadFile(file)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return data, err
}
