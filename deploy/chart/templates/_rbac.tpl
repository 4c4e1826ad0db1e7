{{/* Takes (list root suffix), and begins a ClusterRole. Its rules follow. */}}
{{- define "unjam.clusterRole" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "unjam.name" (first .) }}-{{ last . }}
  labels:
    {{- include "unjam.labels" (first .) | nindent 4 }}
{{- end }}

{{/* Takes a dict of root, account, role, and the namespace unless it is for the whole cluster. */}}
{{- define "unjam.binding" -}}
{{- $name := include "unjam.name" .root -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if .namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ $name }}-{{ .role }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "unjam.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}-{{ .role }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}-{{ .account }}
    namespace: {{ quote .root.Release.Namespace }}
{{- end }}
