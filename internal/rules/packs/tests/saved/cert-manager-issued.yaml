# Saved from the running operator by `make test-operators SAVE=1`.
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  creationTimestamp: "2026-12-25T20:07:55Z"
  generation: 1
  name: ca
  namespace: certificates
  resourceVersion: "296"
  uid: 4ab80e3c-d7aa-4eb2-a368-c81305cef1d0
spec:
  ca:
    secretName: ca
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:07:56Z"
    message: Signing CA verified
    observedGeneration: 1
    reason: KeyPairVerified
    status: "True"
    type: Ready
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  creationTimestamp: "2026-12-25T20:07:55Z"
  generation: 1
  name: web
  namespace: certificates
  resourceVersion: "338"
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
  - lastTransitionTime: "2026-12-25T20:07:58Z"
    message: Certificate is up to date and has not expired
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  notAfter: "2027-03-25T20:07:58Z"
  notBefore: "2026-12-25T20:07:58Z"
  renewalTime: "2027-02-23T20:07:58Z"
  revision: 1
---
apiVersion: cert-manager.io/v1
kind: CertificateRequest
metadata:
  annotations:
    cert-manager.io/certificate-name: web
    cert-manager.io/certificate-revision: "1"
    cert-manager.io/private-key-secret-name: web-v4lm2
  creationTimestamp: "2026-12-25T20:07:57Z"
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
  resourceVersion: "331"
  uid: 6c2a9c07-ff1a-4bc3-acdb-300c7b1f6e44
spec:
  issuerRef:
    name: ca
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIOE1JR2lBZ0VBTUFBd1dUQVRCZ2NxaGtqT1BRSUJCZ2dxaGtqT1BRTUJCd05DQUFSR0ZIMjZvNFRZMVZKSgo0REdaNUs4UHphWWpENGx0bnZnaFFDSVlHNytIdEE5QlNiT0VGMk5JMk1Xb2NBaHpyazJweDVIUkRDTmxWNzBRCklWbVBCVHFob0VBd1BnWUpLb1pJaHZjTkFRa09NVEV3THpBZEJnTlZIUkVCQWY4RUV6QVJnZzkzWldJdVpYaGgKYlhCc1pTNWpiMjB3RGdZRFZSMFBBUUgvQkFRREFnV2dNQW9HQ0NxR1NNNDlCQU1DQTBrQU1FWUNJUURKU1dWTgpMeTE2R3NFZG1GU2dwTEpNTmxaZXFjV3ZraEw2TmNtM1ZhR2IxUUloQU1FMDBtM2VPVms2cmdLZEU3V3AvN1hECk83eGxMdUQrRzd4dmUwSU9oNkJNCi0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=
status:
  ca: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJhRENDQVEyZ0F3SUJBZ0lJVHhMRzRGWHFsVnN3Q2dZSUtvWkl6ajBFQXdJd0R6RU5NQXNHQTFVRUF4TUUKZEdWemREQWVGdzB5TmpFeU1qVXlNREEzTlRaYUZ3MHpOakV5TWpJeU1EQTNOVFphTUE4eERUQUxCZ05WQkFNVApCSFJsYzNRd1dUQVRCZ2NxaGtqT1BRSUJCZ2dxaGtqT1BRTUJCd05DQUFRam1lTHlkcnpoVGltY2twL2IvTnVxCnBLZlBhMjhnSTBTTnRqZnVnU3g4M3V4K0RoUDJEQXhZV3lzZ1ZIL3o2bEZwMVl0MFR4d0tsN3ljb1dEbzM5bkIKbzFNd1VUQU9CZ05WSFE4QkFmOEVCQU1DQXFRd0R3WURWUjBUQVFIL0JBVXdBd0VCL3pBZEJnTlZIUTRFRmdRVQo3VHZBN21ESm04K1NkVVVUeHRobUw1NUZnZEl3RHdZRFZSMFJCQWd3Qm9JRWRHVnpkREFLQmdncWhrak9QUVFECkFnTkpBREJHQWlFQXM4Mm10WDduVGlLTko5eUprKzZaSVZDdUdWZ2tza1BVL0tuVVAwWkhGRDBDSVFER2R3VSsKaEhwL29FUzRRWjR2RnFNZWEwSVhSR3FpWHdFQ09ubk1IdU5DYkE9PQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
  certificate: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJjRENDQVJlZ0F3SUJBZ0lVUCs2Snczd3Z4YzFxczZLV2sybnBGSktzQzg0d0NnWUlLb1pJemowRUF3SXcKRHpFTk1Bc0dBMVVFQXhNRWRHVnpkREFlRncweU5qRXlNalV5TURBM05UaGFGdzB5TnpBek1qVXlNREEzTlRoYQpNQUF3V1RBVEJnY3Foa2pPUFFJQkJnZ3Foa2pPUFFNQkJ3TkNBQVJHRkgyNm80VFkxVkpKNERHWjVLOFB6YVlqCkQ0bHRudmdoUUNJWUc3K0h0QTlCU2JPRUYyTkkyTVdvY0FoenJrMnB4NUhSRENObFY3MFFJVm1QQlRxaG8yQXcKWGpBT0JnTlZIUThCQWY4RUJBTUNCYUF3REFZRFZSMFRBUUgvQkFJd0FEQWZCZ05WSFNNRUdEQVdnQlR0TzhEdQpZTW1iejVKMVJSUEcyR1l2bmtXQjBqQWRCZ05WSFJFQkFmOEVFekFSZ2c5M1pXSXVaWGhoYlhCc1pTNWpiMjB3CkNnWUlLb1pJemowRUF3SURSd0F3UkFJZ01lVjNja3Iyd3kwSFMwN1o5NGdRdzNkeE54QUNDYnVLWFU2QlQ1YWsKcFBBQ0lCMXpDMTBxeFB4emFKdXA4S2swSHhGL21LOXNvdzNrM3hHZURSNW9wRDdxCi0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K
  conditions:
  - lastTransitionTime: "2026-12-25T20:07:57Z"
    message: Certificate request has been approved by cert-manager.io
    reason: cert-manager.io
    status: "True"
    type: Approved
  - lastTransitionTime: "2026-12-25T20:07:58Z"
    message: Certificate fetched from issuer successfully
    reason: Issued
    status: "True"
    type: Ready
