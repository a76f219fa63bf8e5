package crontab

import "testing"

func TestSplitInput(t *testing.T) {
	for _, c := range []struct{ text, command, input string }{
		{`date +\%F`, `date +%F`, ``},
		{`date +%F`, `date +`, "F\n"},
		{`echo "a%b"`, `echo "a`, "b\"\n"},
		{`cat%`, `cat`, ``},
		{`cat%a%%b%`, `cat`, "a\n\nb\n"},
		{`cat%5\% \n \\%`, `cat`, `5% \n \%` + "\n"},
		{`echo \\%x`, `echo \`, "x\n"},
		{`echo \n\`, `echo \n\`, ``},
	} {
		if command, input := splitInput(c.text); command != c.command || input != c.input {
			t.Errorf("%s: got %q and %q", c.text, command, input)
		}
	}
}

func TestReadLine(t *testing.T) {
	for text, want := range map[string]line{
		`A = b c # d`:             {name: "A", value: "b c # d"},
		`'A B'=" $HOME "`:         {name: "A B", value: " $HOME "},
		`A="b'`:                   {name: "A", value: `"b'`},
		`A=`:                      {name: "A"},
		`2FA=1 2 3 4 5 6`:         {name: "2FA", value: "1 2 3 4 5 6"},
		"\t0  1\t* * mon A=b  c ": {schedule: "0 1 * * mon", rest: "A=b  c"},
		`@daily x`:                {schedule: "@daily", rest: "x"},
		`0 1 * * *`:               {},
		`#A=b`:                    {},
	} {
		got := readLine(0, text)
		if got.text = ""; got != want {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func TestKind(t *testing.T) {
	for _, c := range []struct {
		file, rest string
		want       Kind
	}{
		{"/etc/crontab", "deploy run", System},
		{"copy/cron.d/app", "deploy run", System},
		{"/var/spool/cron/crontabs/app", "deploy run", User},
		{"repo/etc/crontab", "nice -n 5 /opt/run", User},
		{"repo/etc/crontab", "nice /opt/run", User},
		{"repo/etc/crontab", "backup.sh full", User},
		{"repo/etc/crontab", "deploy /opt/run", System},
		{"repo/etc/crontab", "certbot renew", ""},
		{"repo/etc/crontab", "node /srv/tick.js", ""},
		{"cron.d/app", "git /home/git/prune", System},
		{"cron.d/app", "flock /tmp/a.lock run", User},
		{"cron.d/app", "ledger -s /opt/poll", System},
		{"repo/crontabs/web", "root /opt/run", System},
		{"f", "* root run", System},
		{"f", "root run", System},
		{"f", "/opt/run now", User},
		{"f", "cd /srv", User},
		{"f", "certbot -q renew", User},
		{"f", "certbot renew", ""},
	} {
		if got, err := kindOf(c.file, []line{{rest: c.rest}}); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestProgramOf(t *testing.T) {
	for command, want := range map[string]string{
		`$HOME/bin/backup.sh > /dev/null`:                                          "backup",
		`test -x /usr/sbin/anacron || { cd / && run-parts /etc/cron.daily; }`:      "cron.daily",
		`. ~/.profile; LANG=C nice -n 10 timeout 5m /usr/bin/php8.2 "/w/tick.php"`: "tick",
		`if [ $(date +%d) -le 7 ]; then /sbin/scrub --all; fi`:                     "scrub",
		`perl -e 'sleep int(rand(600))' && sudo -u app renew`:                      "renew",
		`for d in /srv/*; do du -s $d; done`:                                       "du",
		`flock -n -w 10 /tmp/mutex /opt/purge`:                                     "purge",
		`cd /`:                                                                     "cron",
	} {
		if got := programOf(command); got != want {
			t.Errorf("%s: got %s", command, got)
		}
	}
}
