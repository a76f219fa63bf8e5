package filewatch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"
)

func TestFilesSettleOnceAllHaveStoppedChanging(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "directory.csv"), 0o700); err != nil {
		t.Fatal(err)
	}
	watch, start := New(filepath.Join(dir, "*.csv"), 10*time.Second), time.Now()
	for _, step := range []struct {
		second        int
		file, content string
		stable        int
		settled       bool
	}{
		{0, ".upload.csv", "x", 0, false},
		{20, "a.csv", "x", 0, false},
		{25, "b.csv", "x", 0, false},
		{30, "b.csv", "longer", 1, false},
		{39, "other.txt", "x", 1, false},
		{40, "other.txt", "x", 2, true},
	} {
		if err := os.WriteFile(filepath.Join(dir, step.file), []byte(step.content), 0o600); err != nil {
			t.Fatal(err)
		}
		stable, settled, err := watch.Look(start.Add(time.Duration(step.second) * time.Second))
		if err != nil || len(stable) != step.stable || settled != step.settled {
			t.Errorf("%+v: got %v, %v, %v", step, stable, settled, err)
		}
	}
}

func TestAWildcardEntersNoHiddenDirectory(t *testing.T) {
	dir := filepath.Join(t.TempDir(), ".inbox")
	for _, below := range []string{"east", ".staging"} {
		if err := errors.Join(os.MkdirAll(filepath.Join(dir, below), 0o700), os.WriteFile(filepath.Join(dir, below, "a.csv"), nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for pattern, want := range map[string]string{"/*/a.csv": "/east/a.csv", "//./*/*.csv": "/east/a.csv", "/.*/a.csv": "/.staging/a.csv"} {
		if found, _, err := New(dir+pattern, 0).Look(time.Now()); err != nil || len(found) != 1 || found[0].Path != dir+want {
			t.Errorf("%s finds %v, %v", pattern, found, err)
		}
	}
}

func TestALargerDirectoryIsLookedAtLessOften(t *testing.T) {
	dir, files := t.TempDir(), fstest.MapFS{}
	for i := range 500 {
		files[fmt.Sprint(i, ".done")] = &fstest.MapFile{}
	}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	for pattern, want := range map[string]time.Duration{"/new.csv": 0, "/*.csv": 10 * time.Millisecond, "/*.done": 60 * time.Millisecond} {
		watch := New(dir+pattern, 0)
		for range 2 {
			if _, _, err := watch.Look(time.Now()); err != nil || watch.Rest() != want {
				t.Errorf("%s: the rest is %s, not %s: %v", pattern, watch.Rest(), want, err)
			}
		}
	}
}

func TestBadPattern(t *testing.T) {
	if _, _, err := New("/in/[", 0).Look(time.Now()); err == nil {
		t.Error("an open bracket was taken for a pattern")
	}
}

func TestAFileHasGoneOnlyIfItsFileSystemIsStillThere(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "in")
	if err := os.CopyFS(dir, fstest.MapFS{"rates.csv": {}}); err != nil {
		t.Fatal(err)
	}
	found, _, err := New(dir+"/*.csv", 0).Look(time.Now())
	if err != nil || len(found) != 1 || found[0].HasGone() {
		t.Fatalf("got %v, %v", found, err)
	}
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	unmounted := found[0]
	unmounted.device++
	if !found[0].HasGone() || unmounted.HasGone() {
		t.Errorf("deleted: %v; unmounted: %v", found[0].HasGone(), unmounted.HasGone())
	}
}
