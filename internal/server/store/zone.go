package store

import (
	"context"
	"fmt"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
)

// LoadZone reads the site's zone, and returns its name. If it has none yet, it gets the one that choose names.
func (s *Store) LoadZone(ctx context.Context, choose func() (string, error)) (name string, err error) {
	const read = `SELECT coalesce((SELECT name FROM site_zone), '')`
	if err := s.db.GetContext(ctx, &name, read); err != nil {
		return "", err
	}
	if name == "" {
		name, err = choose()
		if err != nil {
			return "", err
		}
		// Another server may be starting too.
		const keep = `INSERT INTO site_zone AS z (name) VALUES ($1) ON CONFLICT (single) DO UPDATE SET name = z.name RETURNING name`
		if err := s.db.GetContext(ctx, &name, keep, name); err != nil {
			return "", err
		}
	}
	s.zone, err = schedule.Zone(name)
	if err != nil {
		return "", fmt.Errorf("the site's time zone: %w", err)
	}
	return name, nil
}

// Zone is the site's, once LoadZone has read it.
func (s *Store) Zone() *time.Location { return s.zone }
