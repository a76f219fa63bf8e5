package conninfo

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// oracleHostOptions read or write files of this host, or sign in as this process.
var oracleHostOptions = []string{
	"WALLET", "TRACE FILE", "TRACE DIR", "TRACE FOLDER", "TRACE DIRECTORY", "UNIX SOCKET", "AUTH TYPE", "AUTH SERV",
}

// ParseOracle reads an oracle:// URL, and refuses one that would act as the server or agent. No error quotes a value.
func ParseOracle(dsn string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSpace(dsn))
	if err != nil || parsed.Scheme != "oracle" {
		return nil, errors.New("it is not of the form oracle://user:password@host:1521/service, with the password URL-encoded")
	}
	for option := range parsed.Query() {
		if slices.Contains(oracleHostOptions, strings.ToUpper(option)) {
			return nil, fmt.Errorf("its option %s would use files or the identity of the server or agent; "+
				"run sqlplus in a command task", strings.ToUpper(option))
		}
	}
	if password, _ := parsed.User.Password(); password == "" || parsed.User.Username() == "" {
		return nil, errors.New("it needs a user and a password") // or the driver signs in as the OS user
	}
	return parsed, nil
}
