---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: members.unjam.io
spec:
  group: unjam.io
  names:
    kind: Member
    listKind: MemberList
    plural: members
    singular: member
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.critical
      name: Critical
      type: integer
    - jsonPath: .status.warning
      name: Warning
      type: integer
    - jsonPath: .status.auditedAt
      name: Audited
      type: date
    - jsonPath: .status.seenAt
      name: Seen
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              expiresAt:
                format: date-time
                type: string
              tellingQuietAt:
                format: date-time
                type: string
              toldQuietSince:
                format: date-time
                type: string
            type: object
          status:
            properties:
              auditedAt:
                format: date-time
                pattern: ^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$
                type: string
              critical:
                maximum: 1000000000
                minimum: 0
                type: integer
              gaps:
                maximum: 1000000000
                minimum: 0
                type: integer
              info:
                maximum: 1000000000
                minimum: 0
                type: integer
              seenAt:
                format: date-time
                pattern: ^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$
                type: string
              warning:
                maximum: 1000000000
                minimum: 0
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
