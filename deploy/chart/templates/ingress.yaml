{{- with .Values.ingress }}
{{- if .enabled -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "unjam.metadata" (list $ "serve") | nindent 2 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - hosts: [{{ quote .host }}]
      secretName: {{ quote .tlsSecret }}
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          # The same port has /metrics, which stays inside the cluster.
          - path: /slack/interactions
            pathType: Exact
            backend:
              service:
                name: {{ include "unjam.name" $ }}-{{ if ($.Values.hub).enabled }}hub{{ else }}serve{{ end }}
                port:
                  name: http
{{- end }}
{{- end }}
