package provider_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/server/spec"
)

func bundleOf(body string) string {
	return "resource \"tejun_bundle\" \"x\" {\nname = \"x\"\n" + body + "\n}\n"
}

const nightBundle = `
	jobs = merge({ for i in range(3) : "j${i}" => { description = null, command = { program = "/bin/j${i}", args = [] } } }, {
	  "load.db" = { name = "load.db", retries = 2, parameters = [{ name = "region", default = "" }], noop = {} }
	})
	job_sets = { night = { mode = "serial", steps = [{ id = "a", job = "j0" }, { id = "b", job = "load.db", values = { region = "東" } }] } }
	triggers = tomap({ night = { job_set = "night", cron = "0 22 * * *", time_zone = "UTC", enabled = false } })
	lock_pools = { db = { capacity = 2 } }`

func (s site) wantVersion(kind spec.Kind, name string, want int64) {
	s.t.Helper()
	if got := s.stored(kind, name).Int("version"); got != want {
		s.t.Errorf("%s/%s is at version %d, want %d", kind, name, got, want)
	}
}

func TestBundleShowsAndMendsOnlyWhatDiffers(t *testing.T) {
	on(t, every, func(t *testing.T, s site) {
		w := s.workspace(bundleOf(nightBundle))
		w.apply()
		w.plansNothing()

		w.write("main.tf", bundleOf(strings.Replace(nightBundle, "retries = 2", "retries = 3", 1)))
		s.edit(spec.Triggers, "night", "cron", "0 23 * * *")
		must(t, s.Delete(t.Context(), spec.LockPools, "db"))
		output := w.apply()
		says(t, output, "retries = 2 -> 3", "+ db", `"0 23 * * *" -> "0 22 * * *"`, "1 changed")
		if strings.Contains(output, "/bin/j") {
			t.Errorf("the diff shows jobs that did not change:\n%s", output)
		}
		s.wantVersion(spec.Jobs, "j0", 1)
		s.wantVersion(spec.Jobs, "load.db", 2)

		w.run("destroy", "-auto-approve")
		must(t, s.lacks(spec.Jobs, "j0")(nil))
	})
}

func TestBundleIsImported(t *testing.T) {
	on(t, every, func(t *testing.T, s site) {
		s.workspace(bundleOf(nightBundle)).apply()
		w := s.workspace("import {\n to = tejun_bundle.x\n id = \"x\"\n}\n")
		says(t, w.run("plan", "-generate-config-out=generated.tf"), "1 to import, 0 to add, 0 to change")
		w.apply()
		w.write("generated.tf", bundleOf(strings.Replace(nightBundle, `name = "load.db", `, "", 1)))
		w.plansNothing()
	})
}

func TestBundleMistakesAreCaughtAtPlan(t *testing.T) {
	on(t, usual, func(t *testing.T, s site) {
		w := s.workspace("")
		for _, test := range []struct{ from, to, says string }{
			{"retries = 2", "retrys = 2", `jobs["load.db"].retrys: is not a known attribute`},
			{`region = "東"`, `regoin = "東"`, `job_sets["night"].steps[1].values.regoin`},
			{`job = "j0"`, `job = "j9"`, `job_sets["night"].steps[0].job: there is no job j9`},
		} {
			w.write("main.tf", bundleOf(strings.Replace(nightBundle, test.from, test.to, 1)))
			says(t, w.fails("plan"), test.says)
		}
	})
}

func TestBundleOverwritesNothingUnseen(t *testing.T) {
	on(t, usual, func(t *testing.T, s site) {
		w := s.workspace(bundleOf(nightBundle))
		w.apply()
		says(t, s.workspace(bundleOf("")).fails("apply", "-auto-approve"), "it already exists", "to = tejun_bundle.x")

		w.write("main.tf", bundleOf(strings.Replace(nightBundle, "range(3)", "range(1, 4)", 1)))
		says(t, w.run("plan", "-out=plan"), "Warning", `job_sets["night"].steps[0].job: the job j0 leaves the bundle`)
		s.edit(spec.Jobs, "j1", "retries", 1)
		says(t, w.fails("apply", "plan"), "has changed on the server", "Plan again")
		must(t, s.lacks(spec.Jobs, "j3")(nil))

		other := startServer(t)
		says(t, w.fails("plan"), "its state belongs to the site")
		must(t, site{other, t, s.program}.lacks(spec.Jobs, "j1")(nil))
	})
}

func TestBundleTakesValuesUnknownUntilApply(t *testing.T) {
	on(t, usual, func(t *testing.T, s site) {
		w := s.workspace(`resource "terraform_data" "later" { input = "/bin/true" }
			resource "tejun_job" "own" {
			  name = "own"
			  noop {}
			}
			` + bundleOf(`
			jobs = {
			  a = { command = { program = terraform_data.later.output } }
			  b = jsondecode(terraform_data.later.output == "" ? "{}" : "{\"noop\":{}}")
			}
			calendars = { for name in [basename(terraform_data.later.output)] : name => {} }
			job_sets  = { s = { mode = "serial", calendar = "true", steps = [{ id = "a", job = tejun_job.own.name }, { id = "b", job = "b" }] } }`))
		w.apply()
		w.plansNothing()
		must(t, s.holds(spec.Jobs, `{"name":"a","command":{"program":"/bin/true"}}`)(nil))
	})
}

func TestDefinitionMovesInEitherOrder(t *testing.T) {
	const inside, outside = `jobs = { a = { noop = {} }, b = { noop = {} } }`, `jobs = { b = { noop = {} } }`
	own := func(more string) string {
		return fmt.Sprintf("resource \"tejun_job\" \"a\" {\nname = \"a\"\nnoop {}\n%s\n}\n", more)
	}
	const importing = "import {\n to = tejun_job.a\n id = \"a\"\n}\n"
	const afterJob, afterBundle = "\ndepends_on = [tejun_job.a]", "depends_on = [tejun_bundle.x]"
	on(t, usual, func(t *testing.T, s site) {
		w := s.workspace(bundleOf(outside) + own(""))
		w.apply()
		for _, step := range []struct {
			config  string
			args    []string
			version int64
		}{
			// The taker acts first, and the definition is not touched.
			{bundleOf(inside), []string{"-target=tejun_bundle.x"}, 1},
			{bundleOf(inside), nil, 1},
			{bundleOf(outside+afterJob) + own(""), nil, 1},
			// The giver acts first, and the definition goes on from its last version.
			{bundleOf(inside), nil, 2},
			{bundleOf(outside) + own(afterBundle), nil, 3},
			{bundleOf(inside), nil, 4},
			// An import, in both orders.
			{bundleOf(outside) + own(afterBundle) + importing, nil, 5},
			{bundleOf(inside), nil, 6},
			{bundleOf(outside+afterJob) + own("") + importing, nil, 6},
		} {
			w.write("main.tf", step.config)
			w.apply(step.args...)
			s.wantVersion(spec.Jobs, "a", step.version)
		}
		w.plansNothing()
		w.run("destroy", "-auto-approve")
		must(t, s.lacks(spec.Jobs, "a")(nil))
	})
}

func TestReviewAllowsAMoveFromAnotherStatesBundle(t *testing.T) {
	on(t, usual, func(t *testing.T, s site) {
		s.workspace(bundleOf(`jobs = { a = { noop = {} } }`)).apply()
		taker := s.workspace(block(spec.Jobs, "a", "noop {}"))
		taker.run("plan", "-out=plan")
		taker.write("plan.json", taker.run("show", "-json", "plan"))
		says(t, s.CLI("review", filepath.Join(taker.dir, "plan.json")).Stdout, "No errors")
		taker.apply()
	})
}
