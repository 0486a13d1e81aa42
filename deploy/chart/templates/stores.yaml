{{/* The two pods with a disk: the database, and the envd that draws and keeps the final. `helm uninstall` leaves the disks. */}}
{{- range $name := list "postgres" "envd" }}
{{- if has $name (include "pods" $ | fromJsonArray) }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- include "labels" $name | nindent 4 }}
spec:
  replicas: 1
  serviceName: {{ $name }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "labels" $name | nindent 6 }}
  template:
    metadata: {{- include "podMetadata" (list $ $name (list $name)) | nindent 6 }}
    spec:
      {{- include "podSpec" $ | nindent 6 }}
      containers:
        {{- if eq $name "envd" }}
        - {{ include "service" (list $ $name) | indent 10 | trim }}
            - {name: data, mountPath: /var/lib/arena}
        {{- else }}
        - name: postgres
          args:
            - postgres
            - --jit=off
            - --max_connections={{ int $.Values.postgres.maxConnections }}
            - --ssl=on
            - --ssl_cert_file=/etc/arena/tls/postgres.crt
            - --ssl_key_file=/etc/arena/tls/postgres.key
            # A worker that is cut off inside a transaction would otherwise keep its round locked for hours.
            - --tcp_keepalives_idle=5
            - --tcp_keepalives_interval=2
            - --tcp_keepalives_count=5
            - --tcp_user_timeout=15000
          ports:
            - {name: postgres, containerPort: {{ include "port" $name }}}
          # Over TCP, since the image's first start runs a temporary server on the socket.
          # There is no liveness probe, which could cut a long recovery short.
          readinessProbe:
            exec:
              command: [pg_isready, --host=127.0.0.1, --username=arena]
            periodSeconds: 5
            timeoutSeconds: 10
          {{- include "requests" (list $ $name) | nindent 10 }}
          {{- include "confined" $ | nindent 10 }}
          {{- include "container" (list $ $name) | nindent 10 }}
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: socket, mountPath: /var/run/postgresql}
            - {name: shm, mountPath: /dev/shm}
        {{- end }}
      volumes:
        {{- include "volumes" $name | nindent 8 }}
        {{- if eq $name "postgres" }}
        - {name: socket, emptyDir: {}}
        - {name: shm, emptyDir: {medium: Memory, sizeLimit: 256Mi}}
        {{- end }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $.Values.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ ternary $.Values.postgres.size "1Gi" (eq $name "postgres") | quote }}}
{{- end }}
{{- end }}
