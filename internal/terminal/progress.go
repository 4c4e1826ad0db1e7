package terminal

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/unjam/unjam/internal/text"
)

const (
	progressDelay = time.Second
	progressEvery = 200 * time.Millisecond
	eraseLine     = "\r\x1b[K"
)

// ShowProgress keeps one line up to date on a terminal, once a second has passed.
// The line is gone when stop returns. Anything but a terminal gets nothing.
func ShowProgress(out *os.File, status func() string) (stop func()) {
	columns, _, err := term.GetSize(int(out.Fd()))
	if err != nil || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	return showProgress(out, columns, status)
}

func showProgress(out io.Writer, columns int, status func() string) (stop func()) {
	if columns < 2*labelWidth {
		columns = 80 // Some terminals do not know their size.
	}
	began, done := time.Now(), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for wait, erase := progressDelay, ""; ; wait, erase = progressEvery, eraseLine {
			select {
			case <-done:
				fmt.Fprint(out, erase)
				return
			case <-time.After(wait):
				// A line that wrapped could not be erased.
				line := fmt.Sprintf("Auditing for %s: %s", time.Since(began).Truncate(time.Second), text.Line(status()))
				fmt.Fprintf(out, "%s%.*s", eraseLine, columns-1, line)
			}
		}
	})
	return func() {
		close(done)
		drawing.Wait()
	}
}
