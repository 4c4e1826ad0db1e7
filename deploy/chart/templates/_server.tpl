{{/* Takes a dict of root, command ("serve" or "hub"), account and replicas, and gives a Deployment and its Service. */}}
{{- define "unjam.server" -}}
{{- $root := .root -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "unjam.metadata" (list $root .command) | nindent 2 }}
spec:
  replicas: {{ .replicas }}
  strategy:
    type: RollingUpdate
    # Slack does not send a click again, so one server must always be there.
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "unjam.selector" (list $root .command) | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "unjam.podLabels" (list $root .command) | nindent 8 }}
      annotations:
        {{- /* Settings and rules are read at start, so a change must replace the pods. */}}
        {{- $checksum := include (print $root.Template.BasePath "/settings.yaml") $root | sha256sum }}
        {{- merge (dict "checksum/settings" $checksum) ($root.Values.pod.annotations | default dict) | toYaml | nindent 8 }}
    spec:
      # A fix that has begun is finished first, and each write may wait on a webhook.
      terminationGracePeriodSeconds: 120
      {{- include "unjam.podSpec" (dict "root" $root "account" .account "args" (list .command)) | nindent 6 }}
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
          {{- if and (eq $root.Values.slack.mode "http") (semverCompare ">=1.30.0-0" $root.Capabilities.KubeVersion.Version) }}
          lifecycle:
            # Clicks keep coming until the Ingress learns that the pod is going.
            preStop:
              sleep: {seconds: 5}
          {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "unjam.metadata" (list $root .command) | nindent 2 }}
spec:
  selector:
    {{- include "unjam.selector" (list $root .command) | nindent 4 }}
  ports:
    - name: http
      port: 8080
      targetPort: http
{{- end }}
