{{- $name := include "unjam.name" . }}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "unjam.metadata" (list . "serve") | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "unjam.labels" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
{{- end }}
{{- if .Values.alerts.enabled }}
{{- $own := printf "namespace=%q, service=\"%s-serve\"" .Release.Namespace $name }}
{{- $kubectl := print "kubectl --namespace " .Release.Namespace }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "unjam.metadata" (list . "alerts") | nindent 2 }}
    {{- with .Values.alerts.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    - name: unjam
      rules:
        - alert: UnjamDown
          expr: absent(unjam_ledger_up{ {{- $own -}} } == 1)
          {{- include "unjam.alertTuning" (list . "UnjamDown" "10m") | nindent 10 }}
          annotations:
            summary: No unjam server can be scraped and read its state, so clicks do nothing.
            description: "Look at it: {{ $kubectl }} logs deployment/{{ $name }}-serve"
        - alert: UnjamAuditsStopped
          # Until the first audit, the wait counts from the server's start.
          expr: >-
            time() - (max(unjam_last_audit_timestamp_seconds{ {{- $own -}} } > 0)
            or min(process_start_time_seconds{ {{- $own -}} } and unjam_last_audit_timestamp_seconds{ {{- $own -}} }))
            > {{ int .Values.alerts.auditMaxAgeSeconds | default (add 4500 .Values.audit.timeoutSeconds) }}
          {{- include "unjam.alertTuning" (list . "UnjamAuditsStopped" "5m") | nindent 10 }}
          annotations:
            summary: unjam's audits have stopped, so a quiet channel does not mean a healthy cluster.
            description: "Look at them: {{ $kubectl }} get cronjobs,jobs,pods"
        {{- if eq .Values.slack.mode "socket" }}
        {{- $listener := print $name (ternary "-hub" "-serve" (not (not (.Values.hub).enabled))) }}
        - alert: UnjamSlackDisconnected
          expr: max(unjam_slack_connected{ {{- printf "namespace=%q, service=%q" .Release.Namespace $listener -}} }) == 0
          {{- include "unjam.alertTuning" (list . "UnjamSlackDisconnected" "10m") | nindent 10 }}
          annotations:
            summary: unjam has no connection to Slack, so clicks are lost.
            description: "The log gives the cause: {{ $kubectl }} logs deployment/{{ $listener }}"
        {{- end }}
        - alert: UnjamFixFailed
          expr: sum by (outcome) (increase(unjam_fixes_total{ {{- $own }}, outcome=~"failed|unknown"}[15m])) > 0
          {{- include "unjam.alertTuning" (list . "UnjamFixFailed" "0s") | nindent 10 }}
          annotations:
            summary: An approved fix failed, or its outcome is unknown.
            description: "Its Slack message says why. To list fixes: {{ $kubectl }} get fixes"
        - alert: UnjamGaps
          expr: max(unjam_gaps{ {{- $own -}} }) > 0
          {{- include "unjam.alertTuning" (list . "UnjamGaps" "2h") | nindent 10 }}
          annotations:
            summary: unjam cannot read part of the cluster, and would not see a fault there.
            description: The last audit's log says what was not checked, and why.
        - alert: UnjamCriticalFinding
          expr: max by (reason, route) (unjam_findings_open{ {{- $own }}, severity="critical", state!~"snoozed|dismissed|silenced"}) > 0
          {{- include "unjam.alertTuning" (list . "UnjamCriticalFinding" "1h") | nindent 10 }}
          annotations:
            summary: A finding that stops other people's work is still open.
            description: "It is in Slack, and here: {{ $kubectl }} get findings"
{{- end }}
