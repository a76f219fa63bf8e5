package notify

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
)

// The kinds of address that only the server's own host is meant to reach.
const (
	Loopback  = "loopback"
	LinkLocal = "link-local"
)

// ec2Metadata serves over IPv6 what other clouds keep on a link-local address.
var ec2Metadata = netip.MustParseAddr("fd00:ec2::254")

// An AddressRule says where webhooks may go. It lists the restricted kinds of address that the site allows.
type AddressRule []string

// Check refuses a kind that does not exist.
func (rule AddressRule) Check() error {
	for _, kind := range rule {
		if kind != Loopback && kind != LinkLocal {
			return fmt.Errorf("--allow-webhook-to: %q is neither %s nor %s", kind, Loopback, LinkLocal)
		}
	}
	return nil
}

// A restrictedError names the kind of an address, and not the address, which is part of a secret.
type restrictedError struct{ kind string }

func (e restrictedError) Error() string {
	return fmt.Sprintf("the URL leads to a %s address, which needs --allow-webhook-to %[1]s on the servers", e.kind)
}

// CheckURL refuses a URL whose host shows by itself that it is restricted. Any other name is judged when it is dialled.
func (rule AddressRule) CheckURL(text string) error {
	u, err := url.Parse(text)
	if err != nil {
		return nil // it names no address
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if host == "" || host == "localhost" || strings.HasSuffix(host, ".localhost") {
		return rule.checkAddress(netip.IPv6Loopback())
	}
	address, err := netip.ParseAddr(host)
	if err != nil {
		return nil // a name
	}
	return rule.checkAddress(address)
}

// checkDial is a net.Dialer's Control. It sees each address after the lookup and before the connection,
// so a name cannot resolve one way for the check and another for the call.
func (rule AddressRule) checkDial(_, address string, _ syscall.RawConn) error {
	parsed, err := netip.ParseAddrPort(address)
	if err != nil {
		return rule.checkAddress(netip.IPv6Loopback()) // a port with no host means this host
	}
	return rule.checkAddress(parsed.Addr())
}

func (rule AddressRule) checkAddress(address netip.Addr) error {
	var kind string
	address = address.Unmap().WithZone("")
	switch {
	case address.IsLoopback(), address.IsUnspecified(): // a connection to 0.0.0.0 reaches this host
		kind = Loopback
	case address.IsLinkLocalUnicast(), address.IsLinkLocalMulticast(), address == ec2Metadata:
		kind = LinkLocal
	}
	if kind == "" || slices.Contains(rule, kind) {
		return nil
	}
	return restrictedError{kind}
}
