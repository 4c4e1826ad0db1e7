{{- if include "unjam.allApprovers" . | fromJsonArray }}
{{- $verbsOf := .Files.Get "actions.yaml" | fromYaml }}
{{- range $grant := .Values.grants }}
{{- /* Named by content, so that during an upgrade no old binding gives out a new entry's rules. */}}
{{- $role := print "grant-" (toJson $grant | sha256sum | trunc 8) }}
{{- $verbs := list }}
{{- range $grant.actions }}{{ $verbs = concat $verbs (get $verbsOf . | default $grant.verbs | default list) }}{{ end }}
---
{{ include "unjam.clusterRole" (list $ $role) }}
rules:
  # For {{ join ", " $grant.actions }}.
  {{- range $grant.kinds }}
  {{- $path := splitList "/" . }}
  {{- $parts := first $path | splitList "." }}
  {{- $resource := prepend (rest $path) (first $parts) | join "/" }}
  - {apiGroups: [{{ rest $parts | join "." | quote }}], resources: [{{ quote $resource }}], verbs: [{{ uniq $verbs | join ", " }}]}
  {{- end }}
  # Each object that was fixed gets an Event.
  - {apiGroups: [""], resources: [events], verbs: [create]}
{{- range $grant.namespaces | default (list "") }}
---
{{ include "unjam.binding" (dict "root" $ "account" "fixer" "role" $role "namespace" .) }}
{{- end }}
{{- end }}
{{- end }}
