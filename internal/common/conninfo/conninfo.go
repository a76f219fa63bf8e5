// Package conninfo reads connection strings with no driver, so that the provider can check them too.
//
// It reads PostgreSQL's as psql does. The driver's own reader knows no port for each host,
// takes psql's settings for the server's, and quotes the password in its errors.
package conninfo

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// DefaultPort is that of a host which is given none.
const DefaultPort = "5432"

// Settings are a connection's values by keyword. Several hosts or ports have commas between them.
type Settings map[string]string

// Parse reads a URL or a list of keyword=value. What it returns holds only settings that the driver,
// or else the server, understands. No error quotes a value.
func Parse(text string) (Settings, error) {
	parse := parseKeywords
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "postgres://") || strings.HasPrefix(text, "postgresql://") {
		parse = parseURL
	}
	settings, err := parse(text)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(settings, func(_, value string) bool { return value == "" })
	if err := settings.fillPorts(); err != nil {
		return nil, err
	}
	return settings, settings.translate()
}

// String writes the settings as keyword='value', password and all.
func (s Settings) String() string {
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	var pairs []string
	for _, keyword := range slices.Sorted(maps.Keys(s)) {
		pairs = append(pairs, keyword+"='"+escape.Replace(s[keyword])+"'")
	}
	return strings.Join(pairs, " ")
}

// List returns the items of a setting that may have one for each host.
func (s Settings) List(keyword string) []string {
	if s[keyword] == "" {
		return nil
	}
	return strings.Split(s[keyword], ",")
}

const keywordForm = `[\w.]+`

var (
	keywordOnly = regexp.MustCompile(`^` + keywordForm + `$`)
	keywordPair = regexp.MustCompile(`(?s)^(` + keywordForm + `)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s'\\]|\\.)(?:[^\s\\]|\\.)*)|$)\s*`)
	escaped     = regexp.MustCompile(`(?s)\\(.)`)
	hostAndPort = regexp.MustCompile(`^(?:\[([^\]]*)\]|([^:]*))(?::(.*))?$`)
)

func parseKeywords(text string) (Settings, error) {
	settings := Settings{}
	for text != "" {
		pair := keywordPair.FindStringSubmatch(text)
		if pair == nil {
			return nil, errors.New("it neither starts with postgres:// nor is a list of keyword=value")
		}
		settings[pair[1]] = escaped.ReplaceAllString(pair[2]+pair[3], "$1")
		text = text[len(pair[0]):]
	}
	return settings, nil
}

func parseURL(text string) (Settings, error) {
	_, text, _ = strings.Cut(text, "://")
	text, query, _ := strings.Cut(text, "?")
	authority, database, _ := strings.Cut(text, "/")
	encoded := Settings{"dbname": database}
	if at := strings.LastIndex(authority, "@"); at >= 0 {
		encoded["user"], encoded["password"], _ = strings.Cut(authority[:at], ":")
		authority = authority[at+1:]
	}
	var hosts, ports []string
	for address := range strings.SplitSeq(authority, ",") {
		parts := hostAndPort.FindStringSubmatch(address)
		if parts == nil {
			return nil, errors.New("its host is not of the form host:port")
		}
		hosts, ports = append(hosts, parts[1]+parts[2]), append(ports, parts[3])
	}
	encoded["host"] = strings.Join(hosts, ",")
	if cmp.Or(ports...) != "" {
		encoded["port"] = strings.Join(ports, ",")
	}
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		keyword, value, found := strings.Cut(pair, "=")
		if !found || !keywordOnly.MatchString(keyword) {
			return nil, errors.New("what follows its ? is not keyword=value; in a password, write ? as %3F")
		}
		if keyword != "password" {
			value = strings.ReplaceAll(value, "+", " ") // as URL libraries write a space
		}
		encoded[keyword] = value
	}

	settings := Settings{}
	for keyword, value := range encoded {
		decoded, err := url.PathUnescape(value)
		if err != nil {
			return nil, fmt.Errorf("its %s has a %% that starts no escape; write %% as %%25", keyword)
		}
		settings[keyword] = decoded
	}
	return settings, nil
}

// fillPorts checks the ports, and writes out those that a list leaves empty.
func (s Settings) fillPorts() error {
	ports := s.List("port")
	for i := range ports {
		ports[i] = cmp.Or(ports[i], DefaultPort)
		if _, err := strconv.ParseUint(ports[i], 10, 16); err != nil {
			return errors.New("its port is not a number up to 65535; in a URL's password, write / as %2F and ? as %3F")
		}
	}
	if len(ports) > 0 {
		s["port"] = strings.Join(ports, ",")
	}
	return nil
}
