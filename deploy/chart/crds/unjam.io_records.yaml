---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: records.unjam.io
spec:
  group: unjam.io
  names:
    kind: Record
    listKind: RecordList
    plural: records
    singular: record
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels.unjam\.io/event
      name: Event
      type: string
    - jsonPath: .metadata.labels.unjam\.io/finding
      name: Finding
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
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
              entry:
                maxLength: 1000000
                type: string
              hash:
                maxLength: 64
                pattern: ^[0-9a-f]{64}$
                type: string
            required:
            - entry
            - hash
            type: object
          status:
            properties:
              confirmed:
                type: boolean
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a Record cannot be changed
          rule: self.spec == oldSelf.spec
        - message: a Record is named by its seq, in 12 digits
          rule: self.metadata.name.matches('^[0-9]{12}$')
    served: true
    storage: true
    subresources:
      status: {}
