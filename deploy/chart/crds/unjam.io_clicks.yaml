---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clicks.unjam.io
spec:
  group: unjam.io
  names:
    kind: Click
    listKind: ClickList
    plural: clicks
    singular: click
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.actor.name
      name: User
      type: string
    - jsonPath: .spec.actionID
      name: Button
      type: string
    - jsonPath: .spec.time
      name: Clicked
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
              actionID:
                type: string
              actor:
                properties:
                  id:
                    type: string
                  name:
                    type: string
                type: object
              channel:
                type: string
              responseURL:
                type: string
              time:
                format: date-time
                type: string
              value:
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a Click cannot be changed
          rule: self.spec == oldSelf.spec
    served: true
    storage: true
    subresources: {}
