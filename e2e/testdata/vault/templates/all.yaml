apiVersion: v1
kind: Secret
metadata: {name: vault}
stringData:
  password: {{ .Values.password }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: vault}
data:
  api-token: {{ .Values.password }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: vault}
spec:
  selector:
    matchLabels: {app: vault}
  template:
    metadata:
      labels: {app: vault}
    spec:
      containers:
        - name: vault
          image: vault
          env:
            - name: DB_PASSWORD
              value: {{ .Values.password }}
