{{/* Each pod may make and take the calls in "calls", and no others. */}}
{{- $calls := include "calls" . | fromYaml }}
{{- $main := .Values.prepared.main }}
{{- range $name := include "pods" . | fromJsonArray }}
{{- $callees := get $calls $name | default list }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "labels" $name | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "labels" $name | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- if eq $name "gateway" }}
    - ports: [{port: {{ include "port" $name }}}]
    {{- end }}
    {{- range $caller, $its := $calls }}
    {{- if has $name $its }}
    - from:
        - podSelector:
            matchLabels: {{- include "labels" $caller | nindent 14 }}
      ports: [{port: {{ include "port" $name }}}]
    {{- end }}
    {{- end }}
    {{- if and $.Values.metricsFrom (not (has $name (list "postgres" "migrate"))) }}
    - from: {{ toJson $.Values.metricsFrom }}
      ports:
        {{- range ternary (list "worker" "envd" "sandboxd") (list $name) (eq $name "worker") }}
        - port: {{ (include "ports" . | fromYaml).metrics }}
        {{- end }}
    {{- end }}
  egress:
    {{- range $callees }}
    {{- if $main }}
    - to: [{ipBlock: {cidr: {{ $main.ip }}/32}}]
      ports: [{port: {{ get $main.ports . }}}]
    {{- else }}
    - to:
        - podSelector:
            matchLabels: {{- include "labels" . | nindent 14 }}
      ports: [{port: {{ include "port" . }}}]
    {{- end }}
    {{- end }}
    {{- if and $callees (not $main) }}
    # Clusters keep their DNS in different places, some on the node.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- end }}
    {{- if eq $name "gateway" }}
    {{- range $.Values.site.outgoingPorts }}
    - ports: [{port: {{ int . }}}]
    {{- end }}
    {{- end }}
{{- end }}
