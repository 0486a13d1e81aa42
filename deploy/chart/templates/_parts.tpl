{{/* What the templates share. Names are fixed, so a namespace holds one arena. */}}

{{/* Takes a pod's name. */}}
{{- define "labels" -}}
app.kubernetes.io/name: othello-arena
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* The pods of this installation, as a JSON list. */}}
{{- define "pods" -}}
{{- if .Values.prepared.main -}}
["worker"]
{{- else if .Values.restoring -}}
["postgres", "envd"]
{{- else -}}
["postgres", "envd", "migrate", "registry", "scheduler", "gateway", "worker"]
{{- end -}}
{{- end }}

{{/* Takes the root, a pod's name, and the names of its containers. The digest restarts it when their secrets change. */}}
{{- define "podMetadata" -}}
{{- $root := first . -}}
{{- $secrets := list -}}
{{- range last . -}}
{{- $secrets = append $secrets (list (include "variables" (list $root .)) (get $root.Values.prepared.tls .)) -}}
{{- end -}}
labels: {{- include "labels" (index . 1) | nindent 2 }}
annotations:
  othello-arena/secrets: {{ toJson $secrets | sha256sum | quote }}
{{- end }}

{{- define "podSpec" -}}
automountServiceAccountToken: false
enableServiceLinks: false
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "confined" -}}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes the root and a name. It has the variables, the key and the /tmp of that name, and no other's. */}}
{{- define "container" -}}
{{- $root := first . }}{{ $name := index . 1 -}}
image: {{ ternary $root.Values.postgres.image $root.Values.image (eq $name "postgres") | quote }}
terminationMessagePolicy: FallbackToLogsOnError
envFrom:
  - secretRef: {name: {{ $name }}}
volumeMounts:
  - {name: {{ $name }}-tls, mountPath: /etc/arena/tls, readOnly: true}
  - {name: {{ $name }}-tmp, mountPath: /tmp}
{{- end }}

{{/* Takes a container's name. */}}
{{- define "volumes" -}}
- name: {{ . }}-tls
  secret: {secretName: {{ . }}-tls, defaultMode: 0440}
- name: {{ . }}-tmp
  emptyDir: {}
{{- end }}

{{/* Takes the root and a service's name. volumeMounts comes last, so that a template can add to it. */}}
{{- define "service" -}}
{{- $root := first . }}{{ $name := index . 1 -}}
{{- $ports := include "ports" $name | fromYaml -}}
name: {{ $name }}
args: [serve, {{ $name }}]
ports:
  - {name: {{ $name }}, containerPort: {{ $ports.serves }}}
  - {name: {{ $ports.metricsName }}, containerPort: {{ $ports.metrics }}}
{{- if eq $name "sandboxd" }}
resources:
  {{- $worker := $root.Values.worker }}
  {{- $own := dict "cpu" $worker.cpus "memory" (printf "%dMi" (int $worker.memoryMib)) }}
  requests: {{ merge (dict) $root.Values.requests.sandboxd $own | toJson }}
{{- else }}
{{ include "requests" . }}
{{ include "confined" . }}
{{- end }}
startupProbe:
  tcpSocket: {port: {{ $ports.serves }}}
  periodSeconds: 2
  failureThreshold: 150
readinessProbe:
  tcpSocket: {port: {{ $ports.serves }}}
livenessProbe:
  {{- if eq $name "gateway" }}
  httpGet: {path: /healthz, port: {{ $ports.serves }}}
  {{- else }}
  exec:
    command: [python, -I, -m, arena_cli.health, {{ $name }}]
  {{- end }}
  periodSeconds: 30
  timeoutSeconds: 20
  failureThreshold: 4
{{ include "container" . }}
{{- end }}

{{/* Takes a name. The three containers of a worker's pod share an address, so theirs differ. */}}
{{- define "ports" -}}
serves: {{ get (dict "gateway" 8000 "postgres" 5432 "envd" 7001 "sandboxd" 7002) . | default 7000 }}
metrics: {{ get (dict "envd" 9101 "sandboxd" 9102) . | default 9100 }}
metricsName: {{ get (dict "envd" "metrics-envd" "sandboxd" "metrics-sandbox") . | default "metrics" }}
{{- end }}

{{- define "port" -}}
{{ (include "ports" . | fromYaml).serves }}
{{- end }}

{{/* Takes the root and a name. There are no limits: a CPU quota would stop agents in mid-move. */}}
{{- define "requests" -}}
resources:
  requests: {{ get (first .).Values.requests (index . 1) | toJson }}
{{- end }}

{{/* Takes the root and a service's name. An init container that waits for this release's schema. */}}
{{- define "awaitDatabase" -}}
name: await-database
args: [migrate, --wait]
{{ include "requests" . }}
{{ include "confined" . }}
{{ include "container" . }}
{{- end }}
