package store

import (
	"testing"

	"github.com/tejun-scheduler/tejun/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }
