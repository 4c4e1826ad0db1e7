# Saved from the running operator by `make test-operators SAVE=1`.
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  creationTimestamp: "2026-12-25T20:07:55Z"
  generation: 1
  name: ca
  namespace: certificates
  resourceVersion: "275"
  uid: 4ab80e3c-d7aa-4eb2-a368-c81305cef1d0
spec:
  ca:
    secretName: ca
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:07:56Z"
    message: 'Error getting keypair for CA issuer: secrets "ca" not found'
    observedGeneration: 1
    reason: ErrGetKeyPair
    status: "False"
    type: Ready
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  creationTimestamp: "2026-12-25T20:07:55Z"
  generation: 1
  name: web
  namespace: certificates
  resourceVersion: "290"
  uid: 8b7d31c9-702c-42c4-84e8-4897d6806267
spec:
  dnsNames:
  - web.example.com
  issuerRef:
    name: ca
  privateKey:
    algorithm: ECDSA
  secretName: web-tls
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:07:56Z"
    message: Issuing certificate as Secret does not exist
    observedGeneration: 1
    reason: DoesNotExist
    status: "True"
    type: Issuing
  - lastTransitionTime: "2026-12-25T20:07:56Z"
    message: Issuing certificate as Secret does not exist
    observedGeneration: 1
    reason: DoesNotExist
    status: "False"
    type: Ready
  nextPrivateKeySecretName: web-f6b7k
---
apiVersion: cert-manager.io/v1
kind: CertificateRequest
metadata:
  annotations:
    cert-manager.io/certificate-name: web
    cert-manager.io/certificate-revision: "1"
    cert-manager.io/private-key-secret-name: web-f6b7k
  creationTimestamp: "2026-12-25T20:07:56Z"
  generation: 1
  name: web-1
  namespace: certificates
  ownerReferences:
  - apiVersion: cert-manager.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: Certificate
    name: web
    uid: 8b7d31c9-702c-42c4-84e8-4897d6806267
  resourceVersion: "292"
  uid: 52b1ff94-cd06-4f49-a6c2-e74e93b63a85
spec:
  issuerRef:
    name: ca
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIOE1JR2lBZ0VBTUFBd1dUQVRCZ2NxaGtqT1BRSUJCZ2dxaGtqT1BRTUJCd05DQUFTK2RPWS9NcVJkd1ZKSApSN2J2TFRQajVuNDBtUTlGb3Y1K3ZKUzNlN1NUWlpjelV5cGFNVmtUTDJ6eXppRnZoQzI3andpNHZUREIzZmNZClR5Rm94bFRHb0VBd1BnWUpLb1pJaHZjTkFRa09NVEV3THpBZEJnTlZIUkVCQWY4RUV6QVJnZzkzWldJdVpYaGgKYlhCc1pTNWpiMjB3RGdZRFZSMFBBUUgvQkFRREFnV2dNQW9HQ0NxR1NNNDlCQU1DQTBrQU1FWUNJUUQxL1lUeQpQWFAwWnNyZVZOVWZFUWw0Q1lld0Vqc3NReURNOXp0UmNVd3E3d0loQUluN3JwYlJNQmk0VjloclNsNk1TTmorClVsbUp6d0VBOGIvekEwUEsvV2VBCi0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:07:56Z"
    message: Certificate request has been approved by cert-manager.io
    reason: cert-manager.io
    status: "True"
    type: Approved
  - lastTransitionTime: "2026-12-25T20:07:56Z"
    message: Referenced issuer does not have a Ready status condition
    reason: Pending
    status: "False"
    type: Ready
