# docs/operator/kubernetes.md describes each one. The arena's own settings are in arena.toml.

# Required: what `arena deploy image` built, where the nodes can pull it.
image: ""
imagePullSecrets: []

worker:
  cpus: 2
  memoryMib: 4096
  nodeSelector: {}
  tolerations: []

postgres:
  image: postgres:15
  size: 20Gi
  maxConnections: 500
storageClass: ""

site:
  serviceType: ClusterIP
  ingress:
    enabled: false
    className: ""
    tlsSecret: ""
    annotations: {}
  outgoingPorts: [443]

metricsFrom: []

requests:
  gateway: {cpu: 250m, memory: 256Mi}
  registry: {cpu: 250m, memory: 512Mi}
  scheduler: {cpu: 250m, memory: 512Mi}
  postgres: {cpu: 250m, memory: 1Gi}
  migrate: {cpu: 50m, memory: 128Mi}
  envd: {cpu: 50m, memory: 128Mi}
  worker: {cpu: 100m, memory: 256Mi}
  sandboxd: {}  # from worker.cpus and worker.memoryMib

restoring: false

# `arena deploy prepare` writes this into prepared.json: certificates, passwords and settings.
prepared: {}
