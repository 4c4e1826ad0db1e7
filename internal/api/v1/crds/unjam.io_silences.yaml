---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: silences.unjam.io
spec:
  group: unjam.io
  names:
    kind: Silence
    listKind: SilenceList
    plural: silences
    singular: silence
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.until
      name: Until
      type: string
    - jsonPath: .spec.reason
      name: Reason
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
              by:
                maxLength: 300
                type: string
              namespaceOnly:
                type: boolean
              reason:
                maxLength: 300
                pattern: \S
                type: string
              until:
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)$
                type: string
            required:
            - reason
            - until
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
