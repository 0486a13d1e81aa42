# What compose.yaml and machine.yaml share. `arena deploy prepare` writes .env and the files in settings/.
services:
  confined:
    image: ${SERVICES_IMAGE:-othello-arena:latest}
    user: ${RUN_UID:?run `arena deploy prepare` first}:${RUN_GID:?}
    read_only: true
    tmpfs: ["/tmp:mode=1777"]
    cap_drop: [ALL]
    security_opt: [no-new-privileges]
    restart: unless-stopped
    logging:
      driver: local
      options: {max-size: 20m, max-file: "5"}

  service:
    extends: {service: confined}
    healthcheck:
      interval: 10s
      timeout: 10s
      start_period: 60s

  worker:
    extends: {service: service}
    command: [serve, worker]
    healthcheck:
      test: [CMD, python, -m, arena_cli.health, worker]
    env_file: [settings/worker.env]
    environment:
      ARENA_DATABASE_URL: postgresql://arena_scheduler:${SCHEDULER_PASSWORD:?}@postgres:${DATABASE_PORT:?}/arena?sslmode=verify-full&sslrootcert=/etc/arena/tls/authority.crt
      ARENA_ADDRESSES__WORKER: 127.0.0.1:7000
      ARENA_ADDRESSES__REGISTRY: registry:${REGISTRY_PORT:?}
      ARENA_ADDRESSES__SCHEDULER: scheduler:${SCHEDULER_PORT:?}
      ARENA_ADDRESSES__ENVD: envd:7000
      ARENA_ADDRESSES__SANDBOXD: sandboxd:7000
    volumes:
      - ./tls/worker:/etc/arena/tls:ro

  envd:
    extends: {service: service}
    command: [serve, envd]
    healthcheck:
      test: [CMD, python, -m, arena_cli.health, envd]
    env_file: [settings/envd.env]
    environment:
      ARENA_ADDRESSES__ENVD: 0.0.0.0:7000
      ARENA_RUN_DIR: ${RUN_DIR:?}
    volumes:
      - ./tls/envd:/etc/arena/tls:ro
      - ./secret:/var/lib/arena
      # A socket can be connected to on a read-only mount.
      - ${RUN_DIR:?}:${RUN_DIR:?}:ro

  sandboxd:
    extends: {service: sandboxd-on-no-network}
    networks: [sandboxes]

  sandboxd-on-no-network:
    extends: {service: service}
    command: [serve, sandboxd]
    healthcheck:
      test: [CMD, python, -m, arena_cli.health, sandboxd]
    env_file: [settings/sandboxd.env]
    environment:
      ARENA_ADDRESSES__SANDBOXD: 0.0.0.0:7000
      ARENA_RUN_DIR: ${RUN_DIR:?}
      ARENA_SANDBOX: docker
    group_add: ["${DOCKER_GROUP:?}"]
    volumes:
      - ./tls/sandboxd:/etc/arena/tls:ro
      - ${DOCKER_SOCKET:?}:/var/run/docker.sock
      # Docker reads the paths that sandboxd names as the host's, so they must be the same.
      - ${RUN_DIR:?}:${RUN_DIR:?}
