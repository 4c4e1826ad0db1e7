# Bind this to the people who run `unjam fix`. It lets them record a fix; the
# fix itself takes their own rights. A server carries out only what came from
# Slack, so writing a Fix does not borrow the fixer's rights.
{{ include "unjam.clusterRole" (list . "fix-user") }}
rules:
  - {apiGroups: [unjam.io], resources: [findings, fixes, deliveries], verbs: [list, create, update]}
  - {apiGroups: [unjam.io], resources: [records], verbs: [list, create]}
