{{- $pods := include "pods" . | fromJsonArray }}
{{- range $name := without $pods "worker" "migrate" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "labels" $name | nindent 4 }}
spec:
  type: {{ ternary $.Values.site.serviceType "ClusterIP" (eq $name "gateway") }}
  selector: {{- include "labels" $name | nindent 4 }}
  ports:
    - {name: {{ $name }}, port: {{ include "port" $name }}}
{{- end }}

{{- $ingress := .Values.site.ingress }}
{{- if and $ingress.enabled (has "gateway" $pods) }}
{{- $url := urlParse .Values.prepared.settings.gateway.ARENA_PUBLIC_URL }}
{{- if ne $url.scheme "https" }}
{{- fail "An ingress needs the site's https address; set public_url in arena.toml, and run `arena deploy prepare` again." }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: gateway
  labels: {{- include "labels" "gateway" | nindent 4 }}
  annotations: {{ toJson $ingress.annotations }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $url.hostname }}]
      {{- with $ingress.tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $url.hostname }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: gateway, port: {name: gateway}}
{{- end }}
