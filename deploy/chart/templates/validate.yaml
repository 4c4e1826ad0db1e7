{{- /* Values that are each well formed but cannot work together. */}}
{{- $v := .Values }}
{{- $serves := include "unjam.serves" . }}
{{- if and $v.approvers (not $serves) }}
{{- fail "approvers needs slack.channel and serve.enabled, or nothing would take their clicks" }}
{{- end }}
{{- if and (or $v.serviceMonitor.enabled $v.alerts.enabled) (not $serves) }}
{{- fail "serviceMonitor and alerts need slack.channel and serve.enabled, because the metrics come from serve" }}
{{- end }}
{{- if and $v.ingress.enabled (not (and $serves (eq $v.slack.mode "http") $v.ingress.host)) }}
{{- fail "ingress needs ingress.host, slack.channel, serve.enabled and slack.mode=http; Socket Mode needs no Ingress" }}
{{- end }}
{{- if and $v.approvers (lt (len $v.approvers) (int ($v.settings).highRiskApprovals)) (not (regexMatch "(^|,)S" (join "," $v.approvers))) }}
{{- fail "settings.highRiskApprovals asks for more people than approvers names" }}
{{- end }}
{{- range $v.pod.env }}
{{- if hasPrefix "UNJAM_" .name }}
{{- fail (printf "pod.env may not set %s: use the chart's value for it, which also shapes the RBAC and the CronJob" .name) }}
{{- end }}
{{- end }}
