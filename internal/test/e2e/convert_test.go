package e2e

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/spec"
)

func TestConvertedFilesRunAsTheOriginals(t *testing.T) {
	t.Parallel()
	site := testbed.Cluster(t, testbed.Layout{})
	site.Agent("local")
	dir, repository := t.TempDir(), testbed.Database(t)
	account, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	db := testbed.Open(t, repository)
	_, err = db.Exec(`CREATE TABLE books (name, shelf, archived) AS VALUES ('sales', 'it''s', ''), ('costs, all', 'it''s', ''), ('old', 'b', '')`)
	if err != nil {
		t.Fatal(err)
	}
	site.Define(spec.Connections, spec.Connection{Meta: spec.Meta{Name: "repository"}, Driver: "postgres", DSNWO: testbed.OverTCP(t, repository)})

	crontab := strings.Join([]string{
		"HOME=" + dir,
		`RATE = " 5% of ${HOME} "`,
		`0 1 * * * false; echo "$unset[$RATE]" 100\% $PATH $LOGNAME; test -f crontab`,
		`0 2 * * * sort%pear%9\% apple`,
	}, "\r\n")
	if err := os.WriteFile(filepath.Join(dir, "crontab"), []byte(crontab), 0o600); err != nil {
		t.Fatal(err)
	}
	script := fmt.Sprintf(`tejun convert --strict crontab --time-zone Asia/Tokyo --target local --os-user %s > cron.tf
		tejun convert --strict %q --no-provider --driver postgres --target local > em.tf
		terraform fmt -check`, account.Username, filepath.Join(testbed.Root(), "internal/test/e2e/testdata/archive.xml"))
	if got := testbed.Capture(t, site.Shell(dir, script)); got.Code != 0 {
		t.Fatalf("%+v", got)
	}
	site.Apply(dir)

	term := terminal{site.Site, t}
	for _, c := range []struct{ run, path, want string }{
		{"local-false", "", "[ 5% of ${HOME} ] 100% /usr/bin:/bin " + account.Username + "\n"},
		{"local-sort", "", "9% apple\npear\n"},
		{"Archive shelf=it's dir=" + dir, "read", "shelf it's, 100% of it\ncosts, all\nsales\nprobe failed\n"},
	} {
		run, _ := term.detach("run " + c.run)
		term.expect("show -f "+run, 0)
		if got := term.expect("logs "+run+" "+c.path, 0); got != c.want {
			t.Errorf("%s printed %q", c.run, got)
		}
	}
	var archived int
	if err := db.QueryRow(`SELECT count(*) FROM books WHERE archived = 'Archive'`).Scan(&archived); err != nil || archived != 2 {
		t.Errorf("%d rows are marked: %v", archived, err)
	}
}

func TestTerraformAcceptsEveryConvertedSample(t *testing.T) {
	t.Parallel()
	site := testbed.Cluster(t, testbed.Layout{})
	script := fmt.Sprintf(`(cd %q && tejun convert user.crontab cron.d/ledger refresh.xml) > main.tf
		terraform fmt -check; terraform init; terraform plan -var time_zone=UTC`, filepath.Join(testbed.Root(), "internal/rules/convert/testdata"))
	if got := testbed.Capture(t, site.Shell(t.TempDir(), script)); got.Code != 0 {
		t.Errorf("%+v", got)
	}
}
