# Bind this to the people who export and verify the audit log.
{{ include "unjam.clusterRole" (list . "log-reader") }}
rules:
  - {apiGroups: [unjam.io], resources: [records], verbs: [get, list, watch]}
---
# Bind this, with a ClusterRoleBinding, to whoever runs `unjam log prune`. It can
# delete any record, so the chart binds it to nobody.
{{ include "unjam.clusterRole" (list . "log-pruner") }}
rules:
  - {apiGroups: [unjam.io], resources: [records], verbs: [list, create, delete]}
  - {apiGroups: [unjam.io], resources: [records/status], verbs: [update]}
  - {apiGroups: [unjam.io], resources: [findings, fixes, deliveries], verbs: [list]}
