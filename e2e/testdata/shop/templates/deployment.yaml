apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: {{ .Values.replicaCount }}
  selector: {matchLabels: {app: shop}}
  template:
    metadata:
      labels: {app: shop}
      annotations:
        checksum/values: {{ toJson .Values | sha256sum }}
        deployed: {{ now | date "15:04:05.000000" | quote }}
        nonce: {{ tpl "{{ uuidv4 }}" . }}
    spec:
      containers:
        - name: shop
          image: {{ .Values.image.repository }}:{{ .Values.image.tag }}
          args: [--log={{ .Values.logLevel }}, --workers={{ .Values.workers }}]
          env: {{ toJson .Values.env }}
          resources: {{ toJson .Values.resources }}
