package agent

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func TestReplayOfAJournalCutOrDamagedAtEveryByte(t *testing.T) {
	first, second := record{ID: id(1), Start: true}.line(), record{ID: id(2), Start: true}.line()
	whole := append(bytes.Clone(first), second...)
	for cut := range len(whole) + 1 {
		live, damaged := replay(append(bytes.Clone(whole[:cut]), make([]byte, 100)...))
		if len(live) != cut/len(first) || damaged {
			t.Errorf("cut at %d: %d attempts, damaged %v", cut, len(live), damaged)
		}
	}
	for at := range len(first) - 1 {
		content := bytes.Clone(whole)
		content[at] ^= 1
		if live, damaged := replay(content); len(live) != 1 || !damaged {
			t.Errorf("a bit flipped at %d: %d attempts, damaged %v", at, len(live), damaged)
		}
	}
}

func TestAJournalStaysSmallAndKeepsWhatIsUnfinished(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	j, err := openJournal(path, true)
	must(t, err)
	must(t, j.commit(record{ID: id(1), Start: true, Wait: true}, record{ID: id(2), Start: true}))
	j.keep(wire.Result{AttemptID: id(2), State: spec.Warning})
	for request := range int64(100) {
		must(t, j.commit(record{ID: id(10 + request), Start: true}))
		j.keep(wire.Result{AttemptID: id(10 + request), Message: strings.Repeat("x", journalRoom/10)})
		j.forget([]wire.AttemptID{id(10 + request)})
	}
	j.close()

	j, err = openJournal(path, false)
	must(t, err)
	left := j.unfinished()
	if len(left) != 2 || !left[id(1)].wait || left[id(1)].result != nil || left[id(2)].result.State != spec.Warning || j.suspect {
		t.Errorf("got %v", left)
	}
	if info, _ := os.Stat(path); info.Size() > 2*journalRoom {
		t.Errorf("it has grown to %d bytes", info.Size())
	}
}

func TestAJournalThatCouldNotBeWrittenSinceTheStartRecovers(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state", "journal")
	j, err := openJournal(path, false)
	must(t, err)
	defer j.close()
	if j.commit(record{ID: id(1), Start: true}) == nil {
		t.Fatal("it was written with no directory")
	}
	must(t, os.Mkdir(filepath.Dir(path), 0o700))
	must(t, j.commit())
	content, err := os.ReadFile(path)
	must(t, err)
	if live, _ := replay(content); len(live) != 1 {
		t.Errorf("it holds %v", live)
	}
}
