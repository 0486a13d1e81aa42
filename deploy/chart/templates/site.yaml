{{- range $name := list "gateway" "registry" "scheduler" }}
{{- if has $name (include "pods" $ | fromJsonArray) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "labels" $name | nindent 4 }}
spec:
  replicas: 1
  # Two releases never run side by side.
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "labels" $name | nindent 6 }}
  template:
    metadata: {{- include "podMetadata" (list $ $name (list $name)) | nindent 6 }}
    spec:
      {{- include "podSpec" $ | nindent 6 }}
      {{- if ne $name "gateway" }}
      initContainers:
        - {{ include "awaitDatabase" (list $ $name) | indent 10 | trim }}
      {{- end }}
      containers:
        - {{ include "service" (list $ $name) | indent 10 | trim }}
            - {name: spool, mountPath: /var/tmp}
      volumes:
        {{- include "volumes" $name | nindent 8 }}
        - {name: spool, emptyDir: {}}
{{- end }}
{{- end }}
