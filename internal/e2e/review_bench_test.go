//go:build bench

package e2e

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/internal/testbed"
)

// 10,000 resources: 8,000 jobs, 800 job sets of ten steps, and 1,200 triggers, no two on one schedule.
const largeEstate = `
terraform {
  required_providers {
    tejun = { source = "terraform.local/tejun/tejun" }
  }
}

resource "tejun_job" "all" {
  for_each = { for i in flatten([for a in range(800) : range(a * 10, a * 10 + 10)]) : i => i }
  name     = "job-${each.key}"

  parameter {
    name     = "region"
    required = true
  }
  command {
    program = "/opt/etl/load"
    args    = ["--region=%region%", "%job_business_date%"]
  }
}

resource "tejun_job_set" "all" {
  for_each = { for i in range(800) : i => i }
  name     = "set-${each.key}"
  mode     = "serial"

  dynamic "step" {
    for_each = range(10)
    content {
      id  = "step-${step.value}"
      job = "job-${each.value * 10 + step.value}"
    }
  }
}

resource "tejun_trigger" "all" {
  for_each  = { for i in concat(range(600), range(600, 1200)) : i => i }
  name      = "trigger-${each.key}"
  job_set   = "set-${each.value % 800}"
  values    = { region = "east" }
  cron      = "${each.value % 60} ${floor(each.value / 60)} * * *"
  time_zone = "Asia/Tokyo"
}
`

// BenchmarkReview times the review of a plan beside the making of it. The plan creates everything:
// Terraform then has nothing to refresh, and the review has the most to say.
func BenchmarkReview(b *testing.B) {
	r := reviewed{testbed.Cluster(b, testbed.Layout{}), b.TempDir()}
	if err := os.WriteFile(filepath.Join(r.dir, "main.tf"), []byte(largeEstate), 0o600); err != nil {
		b.Fatal(err)
	}
	r.must(b, "terraform init")
	start := time.Now()
	r.must(b, "terraform plan -out=tfplan > /dev/null")
	planning := time.Since(start)
	r.must(b, "terraform show -json tfplan > plan.json")
	for b.Loop() {
		r.must(b, "tejun review plan.json | grep 'No errors · 10000 definitions change'")
	}
	b.ReportMetric(planning.Seconds(), "plan-s")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/planning.Seconds(), "review/plan")
}
