{{/* Takes (list root component). */}}
{{- define "unjam.podLabels" -}}
{{ merge (include "unjam.selector" . | fromYaml) ((first .).Values.pod.labels | default dict) | toYaml }}
{{- end }}

{{/*
Takes a dict of root, account ("auditor" or "fixer") and args. It ends inside
the one container, so that a caller can add to that.
*/}}
{{- define "unjam.podSpec" -}}
{{- $v := .root.Values }}
{{- $name := include "unjam.name" .root -}}
serviceAccountName: {{ $name }}-{{ .account }}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
{{- with $v.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $field, $value := pick $v.pod "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ dict $field $value | toYaml }}
{{- end }}
{{- end }}
{{- if $v.rules }}
volumes:
  - name: rules
    configMap:
      name: {{ $name }}-rules
{{- end }}
containers:
  - name: unjam
    image: {{ print $v.image.repository (ternary (print ":" $v.image.tag) (print "@" $v.image.digest) (empty $v.image.digest)) | quote }}
    imagePullPolicy: {{ $v.image.pullPolicy }}
    args: {{ toJson .args }}
    envFrom:
      - configMapRef:
          name: {{ $name }}-settings
    {{- with concat (include "unjam.secretEnv" . | fromYamlArray) ($v.pod.env | default list) }}
    env:
      {{- toYaml . | nindent 6 }}
    {{- end }}
    {{- if $v.rules }}
    volumeMounts:
      - name: rules
        mountPath: /etc/unjam/rules
        readOnly: true
    {{- end }}
    {{- with (ternary $v.audit $v.serve (eq .account "auditor")).resources }}
    resources:
      {{- toYaml . | nindent 6 }}
    {{- end }}
    terminationMessagePolicy: FallbackToLogsOnError
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities:
        drop: [ALL]
{{- end }}

{{/* Only the fixer is handed what takes clicks. */}}
{{- define "unjam.secretEnv" }}
{{- $slack := .root.Values.slack }}
{{- $keys := list }}
{{- if $slack.channel }}{{ $keys = append $keys "botToken" }}{{ end }}
{{- if eq .account "fixer" }}{{ $keys = append $keys (ternary "appToken" "signingSecret" (eq $slack.mode "socket")) }}{{ end }}
{{- range $keys }}
- name: UNJAM_SLACK_{{ snakecase . | upper }}
  valueFrom:
    secretKeyRef:
      name: {{ quote $slack.existingSecret }}
      key: {{ get $slack.keys . | quote }}
{{- end }}
{{- if and (eq .account "auditor") (.root.Values.alertmanager).existingSecret }}
- name: UNJAM_ALERTMANAGER_URL
  valueFrom:
    secretKeyRef:
      name: {{ quote .root.Values.alertmanager.existingSecret }}
      key: url
{{- end }}
{{- end }}
