package v1

import (
	"time"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/text"
)

// OverviewName is a Finding because the auditor may write nothing else.
const OverviewName = "last-audit"

// Overview sums up the latest audit and what the channel has been told.
type Overview struct {
	// AuditedAt is when the latest recorded audit began.
	AuditedAt Time    `json:"auditedAt,omitzero"`
	Open      []Tally `json:"open,omitempty"`
	Gaps      int     `json:"gaps,omitempty"`
	Channel   Channel `json:"channel,omitzero"`
}

// Tally counts the open findings of one reason and severity.
type Tally struct {
	Reason   string         `json:"reason"`
	Severity audit.Severity `json:"severity"`
	Count    int            `json:"count"`
}

// Channel is what has been said in Slack, and what is still to be said.
type Channel struct {
	// Claim is held by the one process that may post.
	Claim Claim `json:"claim,omitzero"`
	// Due holds the findings to post, and Backlog those that wait to be asked for.
	Due     []string `json:"due,omitempty"`
	Backlog []string `json:"backlog,omitempty"`
	// Summary is the message about the backlog. SummaryDue asks for a new one.
	Summary    Message `json:"summary,omitzero"`
	SummaryDue bool    `json:"summaryDue,omitempty"`
	// Page counts the times that more was asked for, so that a double click counts once.
	Page int `json:"page,omitempty"`
	// ToldGaps holds when each gap that was told was last seen.
	ToldGaps map[string]Time `json:"toldGaps,omitempty"`
	// ToldMissedAt is when the channel last heard that audits have stopped.
	ToldMissedAt Time `json:"toldMissedAt,omitzero"`
}

func (o Overview) columns() Columns {
	open := 0
	for _, tally := range o.Open {
		open += tally.Count
	}
	return Columns{
		State: "-", Reason: "LastAudit", Since: o.AuditedAt.UTC().Format(time.RFC3339),
		Object: text.Count(open, "open finding") + ", " + text.Count(o.Gaps, "gap"),
	}
}
