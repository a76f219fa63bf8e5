package peers

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
)

var quiet = slog.New(slog.DiscardHandler)

func connect(t *testing.T, url string, connections int) *pgxpool.Pool {
	pool, err := pgxpool.New(t.Context(), fmt.Sprint(url, "&pool_max_conns=", connections))
	check(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func counter(t *testing.T, pool *pgxpool.Pool, query string) func() int {
	return func() (count int) {
		check(t, pool.QueryRow(t.Context(), query).Scan(&count))
		return count
	}
}
