package doctor

// largeLog is the number of records that take about 20 MB of etcd.
const largeLog = 10_000

// checkLogSize has nothing to say of a small log.
func checkLogSize(records int64) []Result {
	if records < largeLog {
		return nil
	}
	return []Result{Warning.of("audit log", "It has %d records, which take about %d MB of etcd. "+
		"Move the old ones to a file: unjam log prune --before 90d --archive FILE", records, records/500)}
}
