{{- if has "migrate" (include "pods" . | fromJsonArray) }}
# Not a hook, which would migrate before the old release's services are told to stop. The new ones wait for it.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate-{{ .Release.Revision }}
  labels: {{- include "labels" "migrate" | nindent 4 }}
spec:
  template:
    metadata: {{- include "podMetadata" (list . "migrate" (list "migrate")) | nindent 6 }}
    spec:
      {{- include "podSpec" . | nindent 6 }}
      # Each try is a pod of its own, so the log of one that failed stays.
      restartPolicy: Never
      initContainers:
        - name: await-postgres
          image: {{ quote .Values.postgres.image }}
          command: [sh, -c, "until pg_isready --host=postgres --username=arena; do sleep 1; done"]
          {{- include "requests" (list . "migrate") | nindent 10 }}
          {{- include "confined" . | nindent 10 }}
      containers:
        - name: migrate
          args: [migrate]
          {{- include "requests" (list . "migrate") | nindent 10 }}
          {{- include "confined" . | nindent 10 }}
          {{- include "container" (list . "migrate") | nindent 10 }}
      volumes: {{- include "volumes" "migrate" | nindent 8 }}
{{- end }}
