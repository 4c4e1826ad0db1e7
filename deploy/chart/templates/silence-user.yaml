# Bind this in a namespace to let people silence that namespace. Bound in unjam's
# own namespace, or with a ClusterRoleBinding, it lets them silence the whole cluster.
{{ include "unjam.clusterRole" (list . "silence-user") }}
rules:
  - {apiGroups: [unjam.io], resources: [silences], verbs: [get, list, create, delete]}
