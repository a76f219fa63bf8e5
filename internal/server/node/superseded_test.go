package node_test

import (
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/server/node"
	"github.com/tejun-scheduler/tejun/internal/server/node/nodetest"
	"github.com/tejun-scheduler/tejun/internal/test/testbed"
)

func TestAServerOnANewerDatabaseTakesNoCallAndSaysWhy(t *testing.T) {
	s := nodetest.Start(t, node.Config{})
	_, err := testbed.Open(t, s.Config.DatabaseURL).Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	check(t, err)

	const why = "the database has schema version 9999 and this tejun knows only up to "
	testbed.Until(t, "it has noticed", func() bool { return strings.Contains(s.Call("GET /readyz", "").Body, why) })
	s.Call("GET /readyz", "").Want(503)
	s.Call("GET /v1/whoami", "").Want(503, why)
	s.Put("users/bob", "").Want(503, why)
	s.Call("GET /healthz", "").Want(200)
}
