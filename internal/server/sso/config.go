// Package sso turns the ID tokens of OpenID Connect issuers into callers.
//
// One issuer may be the main one, which the --oidc flags give. Every other has a name, which starts the
// names of its users and groups, so that no issuer can speak for another's.
package sso

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/tejun-scheduler/tejun/server/client"
)

// Config describes one issuer. It is an item of the issuers file.
type Config struct {
	Name         string `json:"name"` // empty for the main issuer
	Issuer       string `json:"issuer"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	Audience     string `json:"audience"`     // default: ClientID
	UserClaim    string `json:"user_claim"`   // default: sub
	GroupsClaim  string `json:"groups_claim"` // default: groups
	GraphGroups  bool   `json:"graph_groups"` // ask Microsoft Graph when a token has no room for the groups
}

func (c Config) audience() string    { return cmp.Or(c.Audience, c.ClientID) }
func (c Config) userClaim() string   { return cmp.Or(c.UserClaim, "sub") }
func (c Config) groupsClaim() string { return cmp.Or(c.GroupsClaim, "groups") }

// setting spells a key of the file as whoever configured this issuer knows it.
func (c Config) setting(key string) string {
	if c.Name == "" {
		return "--oidc-" + strings.ReplaceAll(key, "_", "-")
	}
	return key
}

// check refuses a configuration that could not work, or not safely.
func (c Config) check() error {
	issuer, err := url.Parse(c.Issuer)
	switch {
	case c.Issuer == "":
		return fmt.Errorf("the other OIDC settings need %s", c.setting("issuer"))
	case err != nil || !client.IsSecure(issuer):
		return fmt.Errorf("%s must be an https URL", c.setting("issuer"))
	case strings.Contains(issuer.Path, "/.well-known/"):
		return fmt.Errorf("%s is the issuer's own URL: leave out /.well-known/ and what follows", c.setting("issuer"))
	case c.audience() == "":
		return fmt.Errorf("%s needs %s or %s, or tokens meant for any other service would be accepted",
			c.setting("issuer"), c.setting("audience"), c.setting("client_id"))
	case c.GraphGroups && (c.ClientID == "" || c.ClientSecret == ""):
		return fmt.Errorf("%s needs %s and %s", c.setting("graph_groups"), c.setting("client_id"), c.setting("client_secret"))
	}
	return nil
}

var namePattern = regexp.MustCompile(`^[a-z][a-z0-9-]{0,31}$`)

// checkBeside refuses a named issuer that is wrong, or that could not be told from an earlier one.
func (c Config) checkBeside(earlier []Config) error {
	if !namePattern.MatchString(c.Name) || c.Name+":" == subjectGroup {
		return errors.New("name must be 1-32 lower-case letters, digits and hyphens that start with a letter, and not sub")
	}
	for _, other := range earlier {
		if other.Name == c.Name {
			return errors.New("an earlier one has that name")
		}
		if other.Issuer == c.Issuer && other.audience() == c.audience() {
			return errors.New("an earlier one has the same issuer and audience, so their tokens could not be told apart")
		}
	}
	return c.check()
}

// Load checks the main issuer, if there is one, and those of a YAML or JSON file, if one is named. It makes no call.
func Load(main Config, file string) (Issuers, error) {
	var configs []Config
	if main.Issuer != "" || main.audience() != "" {
		if err := main.check(); err != nil {
			return nil, err
		}
		configs = append(configs, main)
	}
	named, err := readFile(file)
	if err != nil {
		return nil, fmt.Errorf("--oidc-issuers-file: %w", err)
	}
	for i, config := range named {
		if err := config.checkBeside(configs); err != nil {
			return nil, fmt.Errorf("--oidc-issuers-file, item %d (%.40q): %w", i+1, config.Name, err)
		}
		configs = append(configs, config)
	}
	issuers := make(Issuers, len(configs))
	for i, config := range configs {
		issuers[i] = &Issuer{config: config}
	}
	if main.Issuer != "" {
		for _, config := range named {
			issuers[0].otherNames = append(issuers[0].otherNames, config.Name)
		}
	}
	return issuers, nil
}

func readFile(file string) (configs []Config, err error) {
	if file == "" {
		return nil, nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if err := yaml.UnmarshalStrict(text, &configs); err != nil {
		return nil, fmt.Errorf("%s is not a list of issuers: %s", file, strings.Join(strings.Fields(err.Error()), " "))
	}
	return configs, nil
}
