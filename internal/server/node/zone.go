package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
)

// loadZone gives a new site its zone, and refuses a server that is told of another.
func (n *node) loadZone(ctx context.Context) error {
	given := n.config.TimeZone
	zone, err := schedule.Zone(given)
	if err != nil {
		return fmt.Errorf("--time-zone: %w", err)
	}
	stored, err := n.store.LoadZone(ctx, func() (string, error) {
		if given != "" {
			return given, nil
		}
		return hostZone()
	})
	if err == nil && given != "" && !sameClocks(zone, n.store.Zone()) { // a zone can have several names
		return fmt.Errorf("--time-zone is %s, and the site's zone is %s, which its first server stored; leave the flag out",
			given, stored)
	}
	return err
}

// hostZone finds the IANA name of this host's zone. Go knows the zone's rules, but its name only if TZ gives one.
func hostZone() (string, error) {
	link, _ := os.Readlink("/etc/localtime")
	debian, _ := os.ReadFile("/etc/timezone")
	local := time.Local //nolint:gosmopolitan // the host's zone is meant
	for _, name := range []string{local.String(), link, strings.TrimSpace(string(debian)), "UTC"} {
		if _, below, isPath := strings.Cut(name, "zoneinfo/"); isPath {
			name = below
		}
		if zone, err := schedule.Zone(name); name != "" && err == nil && sameClocks(zone, local) {
			return name, nil
		}
	}
	return "", errors.New("this host's time zone has no name that can be stored; give the site's with --time-zone, such as Asia/Tokyo")
}

// sameClocks reports whether two zones agree in each month of the coming year.
func sameClocks(a, b *time.Location) bool {
	for month := range 12 {
		at := time.Now().AddDate(0, month, 0)
		if at.In(a).Format(time.RFC3339) != at.In(b).Format(time.RFC3339) {
			return false
		}
	}
	return true
}
