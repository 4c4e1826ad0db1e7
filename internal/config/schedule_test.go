package config

import (
	"strings"
	"testing"
	"time"
)

func TestScheduleNext(t *testing.T) {
	// 10:07 UTC, given in another zone, which must not matter.
	now := time.Date(2026, 3, 7, 19, 7, 0, 0, time.FixedZone("Tokyo", 9*60*60))
	for expression, want := range map[string]string{
		"*/15 * * * *":                       "2026-03-07T10:15:00Z",
		"  */15\t*  * * *\r\n":               "2026-03-07T10:15:00Z",
		"CRON_TZ=Etc/UTC */15 * * * *":       "2026-03-07T10:15:00Z",
		"0 12 * * *":                         "2026-03-07T12:00:00Z",
		"CRON_TZ=Europe/Berlin 0 12 * * *":   "2026-03-07T11:00:00Z",
		"TZ=Europe/Berlin\t0\t12\t*\t*\t*":   "2026-03-07T11:00:00Z",
		"0 9 * * mon-fri":                    "2026-03-09T09:00:00Z",
		"0 0 29 2 *":                         "2028-02-29T00:00:00Z",
		" @hourly ":                          "2026-03-07T11:00:00Z",
		"@every 90m":                         "2026-03-07T11:37:00Z",
		"CRON_TZ=Etc/UTC @every 90m":         "2026-03-07T11:37:00Z",
		"CRON_TZ=America/Chicago 30 2 * * *": "2026-03-09T07:30:00Z", // 8 March has no 02:30.
	} {
		schedule, err := ParseSchedule(expression)
		if got := schedule.Next(now).UTC().Format(time.RFC3339); err != nil || got != want {
			t.Errorf("%q next fires at %s (%v), want %s", expression, got, err, want)
		}
	}
}

func TestScheduleRefusals(t *testing.T) {
	for expression, want := range map[string]string{
		"TZ=UTC":                      "no schedule",
		"CRON_TZ=Etc/UTC  ":           "no schedule",
		"0 0 30 2 *":                  "never fires",
		"0 0 31 4 *":                  "never fires",
		"0 0 * , *":                   "never fires",
		"@every 0s":                   "under a second",
		"@every -5m":                  "under a second",
		"":                            "not a cron expression",
		"0 */15 * * * *":              "not a cron expression",
		"*/0 * * * *":                 "not a cron expression",
		"@reboot":                     "not a cron expression",
		"CRON_TZ=Mars/Base 0 * * * *": "Mars/Base",
	} {
		if schedule, err := ParseSchedule(expression); err == nil || !strings.Contains(err.Error(), want) || !schedule.IsZero() {
			t.Errorf("%q gives %v, want an error that says %q", expression, err, want)
		}
	}
}

func TestNoScheduleNeverFires(t *testing.T) {
	if next := (Schedule{}).Next(time.Now()); !next.IsZero() {
		t.Errorf("it fires at %s", next)
	}
}
