{{/* Takes the root and a service's name. Where its callers find it. */}}
{{- define "address" -}}
{{- $main := (first .).Values.prepared.main }}{{ $name := index . 1 -}}
{{- if $main -}}
{{ ternary $name $main.ip (eq $name "postgres") }}:{{ get $main.ports $name }}
{{- else -}}
{{ $name }}:{{ include "port" $name }}
{{- end -}}
{{- end }}

{{/* Takes the root and a login: owner, registry or scheduler. */}}
{{- define "databaseUrl" -}}
{{- $root := first . }}{{ $login := index . 1 -}}
postgresql://{{ ternary "arena" (print "arena_" $login) (eq $login "owner") }}:
{{- get $root.Values.prepared.passwords $login }}@{{ include "address" (list $root "postgres") -}}
/arena?sslmode=verify-full&sslrootcert=/etc/arena/tls/authority.crt
{{- end }}

{{/* Takes the root and a container's name. All that it is told, as YAML. */}}
{{- define "variables" -}}
{{- $root := first . }}{{ $name := index . 1 -}}
{{- $passwords := $root.Values.prepared.passwords -}}
{{- $settings := get $root.Values.prepared.settings $name | default dict -}}
{{- range $variable, $value := $settings }}
{{ $variable }}: {{ toJson $value }}
{{- end }}

{{- if eq $name "postgres" }}
PGDATA: /var/lib/postgresql/data/arena
POSTGRES_USER: arena
POSTGRES_PASSWORD: {{ $passwords.owner | quote }}
POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C
{{- else if eq $name "migrate" }}
ARENA_DATABASE_URL: {{ include "databaseUrl" (list $root "owner") | quote }}
ARENA_DATABASE_PASSWORDS__REGISTRY: {{ $passwords.registry | quote }}
ARENA_DATABASE_PASSWORDS__SCHEDULER: {{ $passwords.scheduler | quote }}
{{- else }}
ARENA_METRICS_HOST: 0.0.0.0
ARENA_METRICS_PORT: {{ (include "ports" $name | fromYaml).metrics | quote }}
{{- if eq $name "gateway" }}
ARENA_HOST: 0.0.0.0
ARENA_PORT: {{ include "port" $name | quote }}
{{- else }}
ARENA_ADDRESSES__{{ upper $name }}: 0.0.0.0:{{ include "port" $name }}
{{- end }}
{{- end }}

{{- range get (include "calls" $root | fromYaml) $name | default list }}
{{- if ne . "postgres" }}
ARENA_ADDRESSES__{{ upper . }}: {{ include "address" (list $root .) | quote }}
{{- else if ne $name "migrate" }}
ARENA_DATABASE_URL: {{ include "databaseUrl" (list $root (ternary "scheduler" $name (eq $name "worker"))) | quote }}
{{- end }}
{{- end }}

{{- if eq $name "worker" }}
ARENA_ADDRESSES__ENVD: 127.0.0.1:{{ include "port" "envd" }}
ARENA_ADDRESSES__SANDBOXD: 127.0.0.1:{{ include "port" "sandboxd" }}
{{- else if eq $name "sandboxd" }}
ARENA_SANDBOX: bubblewrap
ARENA_CLAIM_CPUS: {{ int $root.Values.worker.cpus | quote }}
ARENA_CLAIMS_DIR: /run/claims
{{- if not $settings.ARENA_LEAGUE_MEMORY_MIB }}
ARENA_LEAGUE_MEMORY_MIB: {{ div $root.Values.worker.memoryMib 2 | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/* Which pod calls which. Both the addresses and the network policies come from this. */}}
{{- define "calls" -}}
gateway: [registry, scheduler]
registry: [postgres]
scheduler: [postgres, registry, envd]
worker: [postgres, registry, scheduler]
migrate: [postgres]
{{- end }}
