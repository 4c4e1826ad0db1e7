package v1

// Alert is an alert that Alertmanager may hold as firing. Only its exact labels can end it.
type Alert struct {
	Labels   map[string]string `json:"labels"`
	StartsAt Time              `json:"startsAt"`
}
