{{- if not .Values.prepared }}
{{- fail "There are no certificates or passwords; run `arena deploy prepare DIR --kubernetes`, and add --values DIR/prepared.json." }}
{{- end }}
{{- if not .Values.image }}
{{- fail "There is no image; set `image` in the folder's values.yaml, and add --values DIR/values.yaml." }}
{{- end }}
{{- with lookup "v1" "Secret" .Release.Namespace "postgres" }}
{{- if ne (b64dec .data.POSTGRES_PASSWORD) ($.Values.prepared.passwords.owner | default "") }}
{{- fail (printf "The namespace %s has another folder's arena; use that folder, or prepare this one with another --namespace." $.Release.Namespace) }}
{{- end }}
{{- end }}
{{- if ne .Release.Namespace .Values.prepared.namespace }}
{{- fail (printf "The folder was prepared for the namespace %[1]s; add --namespace %[1]s." .Values.prepared.namespace) }}
{{- end }}

{{- $names := include "pods" . | fromJsonArray }}
{{- if has "worker" $names }}
{{- $names = concat $names (list "envd" "sandboxd") | uniq }}
{{- end }}
{{- range $name := $names }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "labels" $name | nindent 4 }}
data:
  {{- range $variable, $value := include "variables" (list $ $name) | fromYaml }}
  {{ $variable }}: {{ b64enc $value | quote }}
  {{- end }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-tls
  labels: {{- include "labels" $name | nindent 4 }}
data:
  {{- range $file, $text := get $.Values.prepared.tls $name }}
  {{ $file }}: {{ b64enc $text | quote }}
  {{- end }}
{{- end }}
