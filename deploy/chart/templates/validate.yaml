{{- /* What the schema cannot check, or cannot explain. */}}
{{- $v := .Values }}
{{- $serves := include "unjam.serves" . }}
{{- $approvers := include "unjam.approvers" . | fromJsonArray }}
{{- if and $v.slack.channel (not (regexMatch "^[CG][A-Z0-9]+$" $v.slack.channel)) }}
{{- fail "slack.channel must be a channel ID such as C0123ABCD; Slack shows it at the foot of the channel's details" }}
{{- end }}
{{- range $i, $id := $approvers }}
{{- if not (regexMatch "^[UWS][A-Z0-9]+$" $id) }}
{{- fail (printf "entry %d of approvers is not a Slack user ID (U0123ABCD) or user-group ID (S0123ABCD); names do not work" (add1 $i)) }}
{{- end }}
{{- end }}
{{- if and $approvers (not $serves) }}
{{- fail "approvers needs slack.channel and serve.enabled, or nothing would take their clicks" }}
{{- end }}
{{- if and (or $v.serviceMonitor.enabled $v.alerts.enabled) (not $serves) }}
{{- fail "serviceMonitor and alerts need slack.channel and serve.enabled, because the metrics come from serve" }}
{{- end }}
{{- if and $v.ingress.enabled (not (and $serves (eq $v.slack.mode "http") $v.ingress.host)) }}
{{- fail "ingress needs ingress.host, slack.channel, serve.enabled and slack.mode=http; Socket Mode needs no Ingress" }}
{{- end }}
{{- if and $approvers (lt (len $approvers) (int ($v.settings).highRiskApprovals)) (not (regexMatch "(^|,)S" (join "," $approvers))) }}
{{- fail "settings.highRiskApprovals asks for more people than approvers names" }}
{{- end }}
{{- $hourly := regexMatch `^(@hourly|@every [1-5]?[0-9]m|\S+( +[*?]){4})$` $v.schedule }}
{{- if and $v.alerts.enabled (not $hourly) (not $v.alerts.auditMaxAgeSeconds) }}
{{- fail "set alerts.auditMaxAgeSeconds above the schedule's longest pause, or UnjamAuditsStopped would fire between audits" }}
{{- end }}
{{- range $grant := $v.grants }}
{{- range $grant.kinds }}
{{- if and (hasSuffix ".rbac.authorization.k8s.io" .) (or (has "repair" $grant.actions) (has "revert" $grant.actions)) }}
{{- fail (printf "grants may not repair or revert %s: Kubernetes lets the fixer give out only rights that it has, so the button would fail" .) }}
{{- end }}
{{- end }}
{{- end }}
{{- range $v.pod.env }}
{{- if hasPrefix "UNJAM_" .name }}
{{- fail (printf "pod.env may not set %s: use the chart's value for it, which also shapes the RBAC and the CronJob" .name) }}
{{- end }}
{{- end }}
