---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: deliveries.unjam.io
spec:
  group: unjam.io
  names:
    kind: Delivery
    listKind: DeliveryList
    plural: deliveries
    singular: delivery
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.cluster
      name: Cluster
      type: string
    - jsonPath: .status.auditedAt
      name: Audited
      type: date
    - jsonPath: .status.gaps
      name: Gaps
      type: integer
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
          status:
            properties:
              auditedAt:
                format: date-time
                type: string
              channel:
                properties:
                  backlog:
                    items:
                      type: string
                    type: array
                  claim:
                    properties:
                      beat:
                        format: date-time
                        type: string
                      token:
                        type: string
                      worker:
                        type: string
                    type: object
                  due:
                    items:
                      type: string
                    type: array
                  page:
                    type: integer
                  probedAt:
                    format: date-time
                    type: string
                  summary:
                    properties:
                      channel:
                        type: string
                      detailsShow:
                        type: string
                      detailsTS:
                        type: string
                      editing:
                        items:
                          format: date-time
                          type: string
                        type: array
                      shows:
                        type: string
                      toldAt:
                        format: date-time
                        type: string
                      ts:
                        type: string
                    type: object
                  summaryDue:
                    type: boolean
                  toldGaps:
                    additionalProperties:
                      format: date-time
                      type: string
                    type: object
                  toldMissedAt:
                    format: date-time
                    type: string
                type: object
              channels:
                additionalProperties:
                  properties:
                    backlog:
                      items:
                        type: string
                      type: array
                    claim:
                      properties:
                        beat:
                          format: date-time
                          type: string
                        token:
                          type: string
                        worker:
                          type: string
                      type: object
                    due:
                      items:
                        type: string
                      type: array
                    page:
                      type: integer
                    probedAt:
                      format: date-time
                      type: string
                    summary:
                      properties:
                        channel:
                          type: string
                        detailsShow:
                          type: string
                        detailsTS:
                          type: string
                        editing:
                          items:
                            format: date-time
                            type: string
                          type: array
                        shows:
                          type: string
                        toldAt:
                          format: date-time
                          type: string
                        ts:
                          type: string
                      type: object
                    summaryDue:
                      type: boolean
                    toldGaps:
                      additionalProperties:
                        format: date-time
                        type: string
                      type: object
                    toldMissedAt:
                      format: date-time
                      type: string
                  type: object
                type: object
              cluster:
                type: string
              gaps:
                type: integer
              open:
                items:
                  properties:
                    count:
                      type: integer
                    reason:
                      type: string
                    severity:
                      type: string
                  type: object
                type: array
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
