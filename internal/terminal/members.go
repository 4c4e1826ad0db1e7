package terminal

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/unjam/unjam/internal/text"
)

// ListedMember is one member of a hub. A time that is zero stands for never.
type ListedMember struct {
	Name      string    `json:"name"`
	Critical  int       `json:"critical"`
	Warning   int       `json:"warning"`
	Info      int       `json:"info"`
	Gaps      int       `json:"gaps"`
	AuditedAt time.Time `json:"auditedAt,omitzero"`
	SeenAt    time.Time `json:"seenAt,omitzero"`
	Quiet     bool      `json:"quiet"`
	// WaitingClicks are stored at the hub, and not yet taken.
	WaitingClicks int `json:"waitingClicks"`
	// ExpiresAt is when its kubeconfig stops working.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}

// PrintMembers prints a table. A member that has never been audited has no counts, since unknown is not healthy.
func PrintMembers(out io.Writer, members []ListedMember, now time.Time) error {
	if len(members) == 0 {
		_, err := fmt.Fprintln(out, "This hub has no members. To add one: unjam hub join NAME")
		return err
	}
	when := func(t time.Time) string {
		if t.IsZero() {
			return "never"
		} else if t.After(now.Add(time.Minute)) {
			return "in " + text.Age(t.Sub(now))
		}
		return text.Age(now.Sub(t)) + " ago"
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CLUSTER\tCRITICAL\tWARNING\tINFO\tUNCHECKED\tLAST AUDIT\tLAST SEEN\tWAITING CLICKS\tEXPIRES")
	for _, m := range members {
		counts, seen := "-\t-\t-\t-", when(m.SeenAt)
		if !m.AuditedAt.IsZero() {
			counts = fmt.Sprintf("%d\t%d\t%d\t%d", m.Critical, m.Warning, m.Info, m.Gaps)
		}
		if m.Quiet {
			seen += " (quiet)"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%s\n", m.Name, counts, when(m.AuditedAt), seen, m.WaitingClicks,
			when(m.ExpiresAt))
	}
	return table.Flush()
}
