package provider_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/tejun-scheduler/tejun/provider"
	"github.com/tejun-scheduler/tejun/provider/internal/shape"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// This was sent by the API, so it holds what a configuration never would.
const awkwardJob = `{"name":"awkward","description":"","display_names":{"ja":"月末"},"target_types":[],"locks":[],"timeout":null,
	"priority":0,"agent_bound":false,"files":{"bin/run.sh":"echo \"${A}\" '%{b}'\r\n"},
	"parameter_sources":[{"inline":{"values":{"a":""}}}],"parameters":[{"name":"a"}],
	"http":{"url":"http://127.0.0.1:1/","method":"POST","body":"{ \"b\": 1,\n  \"a\": [true] }\n"}}`

func TestGeneratedConfigurationPlansNothing(t *testing.T) {
	on(t, every, func(t *testing.T, s site) {
		s.applyExamples()
		s.Define(spec.Jobs, awkwardJob)
		w := s.workspace(examples(t, "resources/*/import-*.tf") + "import {\n to = tejun_job.awkward\n id = \"awkward\"\n}\n" +
			"import {\n to = tejun_job.post\n id = \"post\"\n}\n")
		says(t, w.run("plan", "-generate-config-out=generated.tf"), "16 to import, 0 to add, 0 to change, 0 to destroy")
		says(t, w.apply(), "16 imported, 0 added, 0 changed, 0 destroyed")
		w.plansNothing()
		if version := s.stored(spec.Jobs, "awkward").Int("version"); version != 1 {
			t.Errorf("the import made version %d", version)
		}
		w.write("generated.tf", strings.Replace(w.read("generated.tf"), "b = 1", "b = 2", 1))
		says(t, w.apply(), "1 changed")
	})
}

func TestImportOfAMissingNameFails(t *testing.T) {
	on(t, usual, func(t *testing.T, s site) {
		says(t, s.workspace(block(spec.Calendars, "x", "")).fails("import", "tejun_calendar.x", "x"), "Cannot import calendar x", "there is no")
	})
}

func TestQueryListsAndImports(t *testing.T) {
	on(t, []string{newest}, func(t *testing.T, s site) {
		s.Define(spec.Jobs, `{"name":"a","category":"finance","noop":{}}`)
		s.Define(spec.Jobs, `{"name":"b","category":"finance/tax","shell":{"script":"true"}}`)
		s.Define(spec.Jobs, `{"name":"c","category":"finance-old","noop":{}}`)
		w := s.workspace("")
		w.write("jobs.tfquery.hcl", examples(t, "list-resources/tejun_job/*"))
		says(t, w.run("query", "-generate-config-out=generated.tf"), "name=a", "name=b")
		says(t, w.apply(), "2 imported, 0 added, 0 changed")
		w.plansNothing()
	})
}

// Terraform 1.15 does not make this call yet, so the test does.
func TestGeneratedConfigurationKeepsAnEmptyDefault(t *testing.T) {
	const job = `"name":"x","noop":{},"parameters":[{"name":"blank","default":""}]`
	jobs := shape.Of(shape.Fields[spec.Job]())
	value, err := jobs.Value(parse(t, `{"version":3,`+job+`}`))
	must(t, err)
	state, err := tfprotov6.NewDynamicValue(jobs.Type, value)
	must(t, err)
	resp, err := provider.New("test").GenerateResourceConfig(t.Context(), &tfprotov6.GenerateResourceConfigRequest{TypeName: "tejun_job", State: &state})
	must(t, err)
	value, err = resp.Config.Unmarshal(jobs.Type)
	must(t, err)
	if config, _ := jobs.JSON(value); !config.Equal(parse(t, "{"+job+"}")) {
		t.Errorf("generated %s", config.Raw())
	}
}
