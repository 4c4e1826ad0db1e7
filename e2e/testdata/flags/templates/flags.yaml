apiVersion: v1
kind: ConfigMap
metadata:
  name: flags
data:
  workers: "2"
