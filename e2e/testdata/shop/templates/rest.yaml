{{- $authority := genCA "shop" 1 }}
{{- $earlier := lookup "v1" "Secret" .Release.Namespace .Release.Name }}
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
stringData:
  url: {{ required "set a password" .Values.password }}:{{ randAlphaNum 8 }}
  ca: {{ $authority.Cert | quote }}
  first: {{ if $earlier }}{{ $earlier.data.first | b64dec }}{{ else }}{{ .Values.firstPassword | default "none" }}{{ end }}
---
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}}
spec:
  ports:
    - {name: https, port: 443, protocol: TCP}
    {{- if .Values.http3.enabled }}
    - {name: http3, port: 443, protocol: UDP}
    {{- end }}
{{- range $name := list "metrics" "ingress" }}
{{- if (get $.Values $name).enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $.Release.Name }}-{{ $name }}}
data: {host: {{ (get $.Values $name).host | quote }}}
{{- end }}
{{- end }}
