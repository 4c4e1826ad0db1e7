{{- if include "unjam.serves" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "unjam.metadata" (list . "serve") | nindent 2 }}
spec:
  replicas: {{ .Values.serve.replicas }}
  strategy:
    type: RollingUpdate
    # Slack does not send a click again, so one server must always be there.
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "unjam.selector" (list . "serve") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "unjam.podLabels" (list . "serve") | nindent 8 }}
      annotations:
        {{- /* Settings and rules are read at start, so a change must replace the pods. */}}
        {{- $checksum := include (print .Template.BasePath "/settings.yaml") . | sha256sum }}
        {{- merge (dict "checksum/settings" $checksum) (.Values.pod.annotations | default dict) | toYaml | nindent 8 }}
    spec:
      # A fix that has begun is finished first, and each write may wait on a webhook.
      terminationGracePeriodSeconds: 120
      {{- include "unjam.podSpec" (dict "root" . "account" "fixer" "args" (list "serve")) | nindent 6 }}
          ports:
            - name: http
              containerPort: 8080
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
            periodSeconds: 5
          {{- if and (eq .Values.slack.mode "http") (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
          lifecycle:
            # Clicks keep coming until the Ingress learns that the pod is going.
            preStop:
              sleep: {seconds: 5}
          {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "unjam.metadata" (list . "serve") | nindent 2 }}
spec:
  selector:
    {{- include "unjam.selector" (list . "serve") | nindent 4 }}
  ports:
    - name: http
      port: 8080
      targetPort: http
{{- end }}
