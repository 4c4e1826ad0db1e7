{{- if (.Values.hub).enabled -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "unjam.metadata" (list . "hub") | nindent 2 }}
---
{{ include "unjam.clusterRole" (list . "hub") }}
rules:
  # Each member has a namespace. update is for noting what Slack has been told; a Click's content cannot change.
  - {apiGroups: [unjam.io], resources: [clicks], verbs: [list, create, update]}
  - {apiGroups: [unjam.io], resources: [members], verbs: [list, update]}
---
{{ include "unjam.binding" (dict "root" . "account" "hub" "role" "hub") }}
---
{{ include "unjam.server" (dict "root" . "command" "hub" "account" "hub" "replicas" (.Values.hub.replicas | default 2)) }}
{{- end }}
