# An added machine: one more worker, envd and sandboxd against the main machine's queue.
# `arena deploy prepare` copies this as compose.yaml, so put changes in compose.override.yaml.
services:
  worker:
    extends: {file: "${SANDBOXD_FILE:?}", service: worker}
    # By name, since PostgreSQL's certificate is checked against it.
    extra_hosts: ["postgres:${MAIN_IP:?}", "registry:${MAIN_IP:?}", "scheduler:${MAIN_IP:?}"]
    networks: [uplink, referee, sandboxes]
    depends_on:
      sandboxd: {condition: service_healthy}

  envd:
    extends: {file: common.yaml, service: envd}
    networks: [referee]

  sandboxd:
    extends: {file: "${SANDBOXD_FILE:?}", service: sandboxd}

networks:
  referee: {internal: true}
  sandboxes: {internal: true}
  uplink: {}
