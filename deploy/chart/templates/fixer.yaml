{{- if include "unjam.serves" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "unjam.metadata" (list . "fixer") | nindent 2 }}
---
{{ include "unjam.clusterRole" (list . "fixer") }}
rules:
  # It checks each finding again before it writes.
  - {apiGroups: ["*"], resources: ["*"], verbs: [list]}
  - {apiGroups: [unjam.io], resources: [records], verbs: [create]}
---
{{ include "unjam.binding" (dict "root" . "account" "fixer" "role" "fixer") }}
---
{{ include "unjam.clusterRole" (list . "fixer-ledger") }}
rules:
  - {apiGroups: [unjam.io], resources: [fixes], verbs: [create, update, delete]}
  # A Finding holds its snooze and the state of its message.
  - {apiGroups: [unjam.io], resources: [findings], verbs: [create, update]}
---
{{ include "unjam.binding" (dict "root" . "account" "fixer" "role" "fixer-ledger" "namespace" .Release.Namespace) }}
{{- end }}
