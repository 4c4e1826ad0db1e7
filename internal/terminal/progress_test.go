package terminal

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressAppearsAfterASecondAndIsErased(t *testing.T) {
	for lasts, want := range map[time.Duration]string{
		900 * time.Millisecond:  "",
		1100 * time.Millisecond: eraseLine + "Auditing for 1s: 5 objects re" + eraseLine,
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			stop := showProgress(&out, 30, func() string { return "5 objects read" })
			time.Sleep(lasts)
			stop()
			if out.String() != want {
				t.Errorf("after %s: got %q, want %q", lasts, &out, want)
			}
		})
	}
}

func TestProgressStaysOutOfAFile(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close() //nolint:errcheck // It stays empty.
	synctest.Test(t, func(*testing.T) {
		defer ShowProgress(file, func() string { return "busy" })()
		time.Sleep(time.Minute)
	})
	if written, err := os.ReadFile(file.Name()); err != nil || len(written) > 0 {
		t.Errorf("the file holds %q: %v", written, err)
	}
}
