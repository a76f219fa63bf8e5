package spec

import (
	"net/mail"
	"slices"
	"strings"
	"unicode"
)

func (t *Target) check(c *checker) {
	c.keys("properties", t.Properties)
	t.checkRemote(c)
}

func (cr *Credential) check(c *checker) {
	cr.checkVault(c)
	c.keys("values", cr.Values)
	c.keys("values_wo", cr.ValuesWO)
	for _, key := range sortedKeys(cr.ValuesWO) {
		if _, plain := cr.Values[key]; plain && c.known("values."+key) {
			c.failf("values_wo."+key, "is in values too; a key is either plain or secret")
		}
	}
}

func (c *checker) keys(at string, values map[string]string) {
	if _, found := values[""]; found {
		c.failf(at, "has an empty key")
	}
}

func (u *User) check(c *checker) {
	if u.Locale != "" {
		c.languageTag("locale", u.Locale)
	}
}

func (r *Role) check(c *checker) {
	for i, group := range r.OIDCGroups {
		if group == "" {
			c.failf(ItemAt("oidc_groups", i), "must not be empty")
		}
	}
}

func (g *Grant) check(c *checker) {
	for i, privilege := range g.Privileges {
		c.privilege(ItemAt("privileges", i), privilege)
		if slices.Contains(g.On, "*") || !c.known("on") {
			continue
		}
		switch privilege {
		case "read_audit":
			c.failf(ItemAt("privileges", i), `read_audit grants nothing without "*" in on, since the log is read whole`)
		case "admin":
			c.failf(ItemAt("privileges", i),
				`admin grants nothing without "*" in on; for some objects, list read, execute, operate, write and use`)
		}
	}
	c.grantSelectors(g.On)
}

func (c *checker) privilege(at, word string) {
	if word == "" || word == "*" || word != strings.TrimSpace(word) || len(word) > maxNameLength ||
		strings.ContainsFunc(word, unicode.IsControl) {
		c.failf(at, "%.80q is not a privilege: write read, execute, operate, write, use, admin, or a word of your own", word)
	}
}

func (n *Notification) check(c *checker) {
	c.selectors("on", n.On)
	switch c.exactlyOne("", n, "webhook", "email") {
	case "webhook":
		if n.Webhook.URLWO != "" && !isHTTPURL(n.Webhook.URLWO) {
			c.failf("webhook.url_wo", "is not an http:// or https:// URL")
		}
	case "email":
		for i, address := range n.Email.To {
			if _, err := mail.ParseAddress(address); err != nil {
				c.failf(ItemAt("email.to", i), "%.80q is not one e-mail address", address)
			}
		}
	}
}
