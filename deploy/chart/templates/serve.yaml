{{- if include "unjam.serves" . -}}
{{ include "unjam.server" (dict "root" . "command" "serve" "account" "fixer" "replicas" .Values.serve.replicas) }}
{{- end }}
