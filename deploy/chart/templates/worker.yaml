{{- if has "worker" (include "pods" . | fromJsonArray) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  labels: {{- include "labels" "worker" | nindent 4 }}
spec:
  # There is no `replicas`, so an upgrade keeps what `kubectl scale` or an autoscaler chose.
  # A new pod needs the cores of an old one, and two releases never run side by side.
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "labels" "worker" | nindent 6 }}
  template:
    metadata: {{- include "podMetadata" (list . "worker" (list "worker" "envd" "sandboxd")) | nindent 6 }}
    spec:
      {{- include "podSpec" . | nindent 6 }}
      nodeSelector: {{ toJson .Values.worker.nodeSelector }}
      tolerations: {{ toJson .Values.worker.tolerations }}
      {{- with .Values.prepared.main }}
      # By name, since PostgreSQL's certificate is checked against it.
      hostAliases:
        - {ip: {{ quote .ip }}, hostnames: [postgres]}
      {{- end }}
      # envd and sandboxd are sidecars: they start before the worker, and stop after it.
      initContainers:
        - {{ include "awaitDatabase" (list . "worker") | indent 10 | trim }}
        - restartPolicy: Always
          {{- include "service" (list . "envd") | nindent 10 }}
            # A socket can be connected to on a read-only mount.
            - {name: run, mountPath: /run/arena, readOnly: true}
        - restartPolicy: Always
          # It gives up root and these capabilities before sandboxd starts.
          command: [python, -I, -m, arena_sandboxd.pod, "10001", arena]
          securityContext:
            readOnlyRootFilesystem: true
            runAsNonRoot: false
            runAsUser: 0
            capabilities: {drop: [ALL], add: [SYS_ADMIN, CHOWN, SETUID, SETGID]}
            seccompProfile: {type: Unconfined}
            appArmorProfile: {type: Unconfined}
          {{- include "service" (list . "sandboxd") | nindent 10 }}
            - {name: run, mountPath: /run/arena}
            - {name: claims, mountPath: /run/claims}
      containers:
        - {{ include "service" (list . "worker") | indent 10 | trim }}
      volumes:
        {{- range list "worker" "envd" "sandboxd" }}
        {{- include "volumes" . | nindent 8 }}
        {{- end }}
        - {name: run, emptyDir: {}}
        # Empty files, locked by whichever pod of the node has each core.
        - name: claims
          hostPath: {path: /run/othello-arena-cores, type: DirectoryOrCreate}
{{- end }}
