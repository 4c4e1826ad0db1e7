apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "unjam.metadata" (list . "audit") | nindent 2 }}
spec:
  schedule: {{ quote .Values.schedule }}
  timeZone: {{ quote .Values.timeZone }}
  concurrencyPolicy: Forbid
  jobTemplate:
    metadata:
      labels:
        {{- include "unjam.selector" (list . "audit") | nindent 8 }}
    spec:
      # The next run is the retry.
      backoffLimit: 0
      # Under Forbid, a Job that hangs would hold up every later one.
      activeDeadlineSeconds: {{ add .Values.audit.timeoutSeconds 300 }}
      # Otherwise one failed Job stays for ever, and so does any alert on failed Jobs.
      ttlSecondsAfterFinished: 86400
      template:
        metadata:
          labels:
            {{- include "unjam.podLabels" (list . "audit") | nindent 12 }}
          {{- with .Values.pod.annotations }}
          annotations:
            {{- toYaml . | nindent 12 }}
          {{- end }}
        spec:
          restartPolicy: Never
          {{- $args := prepend (include "unjam.auditFlags" . | fromJsonArray) "audit" }}
          {{- include "unjam.podSpec" (dict "root" . "account" "auditor" "args" $args) | nindent 10 }}
