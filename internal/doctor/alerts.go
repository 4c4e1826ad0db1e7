package doctor

import (
	"context"

	"github.com/unjam/unjam/internal/alertmanager"
	"github.com/unjam/unjam/internal/config"
)

// Alertmanager reports on whether each Alertmanager takes alerts. It sends none.
func Alertmanager(ctx context.Context, settings config.Config) (results []Result) {
	const subject = "Alertmanager"
	for _, address := range settings.Alertmanagers {
		if err := alertmanager.Check(ctx, address); err != nil {
			results = append(results, Failure.of(subject, "%v", err))
		} else {
			results = append(results, OK.of(subject, "%s takes alerts.", address.Host))
		}
	}
	if len(results) > 0 && settings.Schedule.IsZero() {
		results = append(results, Warning.of(subject,
			"Alerts lapse after about 3 hours, and may then page again. Put the audits' schedule in UNJAM_SCHEDULE."))
	}
	return results
}
