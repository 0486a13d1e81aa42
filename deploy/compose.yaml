# A whole arena. `arena deploy prepare` replaces its copy of this file, so put changes in compose.override.yaml.
services:
  postgres:
    extends: {file: common.yaml, service: confined}
    image: ${POSTGRES_IMAGE:-postgres:15}
    command:
      - postgres
      - --port=${DATABASE_PORT:?}
      - --jit=off
      - --max_connections=500  # a worker opens up to ten
      - --ssl=on
      - --ssl_cert_file=/etc/arena/tls/postgres.crt
      - --ssl_key_file=/etc/arena/tls/postgres.key
      # A worker that is cut off inside a transaction would otherwise keep its round locked for hours.
      - --tcp_keepalives_idle=5
      - --tcp_keepalives_interval=2
      - --tcp_keepalives_count=5
      - --tcp_user_timeout=15000
    environment:
      # From 18 on the image keeps its data elsewhere, and refuses the mount below unless this is set.
      PGDATA: /var/lib/postgresql/data
      POSTGRES_USER: arena
      POSTGRES_PASSWORD: ${OWNER_PASSWORD:?}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C
    healthcheck:
      # Over TCP, since the image's first start runs a temporary server on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, "--port=${DATABASE_PORT:?}", --username=arena]
      interval: 3s
      timeout: 10s
      start_period: 60s
    shm_size: 256m
    tmpfs: ["/var/run/postgresql:mode=1777"]
    volumes:
      - ./tls/postgres:/etc/arena/tls:ro
      - ./postgres:/var/lib/postgresql/data
    networks: [database, private]
    ports: ["${PRIVATE_IP:?}:${DATABASE_PORT:?}:${DATABASE_PORT:?}"]

  migrate:
    extends: {file: common.yaml, service: confined}
    command: [migrate]
    restart: "no"
    environment:
      ARENA_DATABASE_URL: postgresql://arena:${OWNER_PASSWORD:?}@postgres:${DATABASE_PORT:?}/arena?sslmode=verify-full&sslrootcert=/etc/arena/authority.crt
      ARENA_DATABASE_PASSWORDS__REGISTRY: ${REGISTRY_PASSWORD:?}
      ARENA_DATABASE_PASSWORDS__SCHEDULER: ${SCHEDULER_PASSWORD:?}
    volumes:
      - ./tls/postgres/authority.crt:/etc/arena/authority.crt:ro
    networks: [database]
    depends_on:
      postgres: {condition: service_healthy}

  gateway:
    extends: {file: common.yaml, service: service}
    command: [serve, gateway]
    healthcheck:
      test: [CMD, python, -m, arena_cli.health, gateway]
    env_file: [settings/gateway.env]
    environment:
      ARENA_HOST: 0.0.0.0
      ARENA_PORT: 8000
      ARENA_ADDRESSES__REGISTRY: registry:${REGISTRY_PORT:?}
      ARENA_ADDRESSES__SCHEDULER: scheduler:${SCHEDULER_PORT:?}
    volumes:
      - ./tls/gateway:/etc/arena/tls:ro
      # Uploads pass through here. /tmp would keep them in memory.
      - /var/tmp
    networks: [site, public]
    ports: ["${SITE_IP:?}:${SITE_PORT:?}:8000"]

  registry:
    extends: {file: common.yaml, service: service}
    command: [serve, registry]
    healthcheck:
      test: [CMD, python, -m, arena_cli.health, registry]
    env_file: [settings/registry.env]
    environment:
      ARENA_DATABASE_URL: postgresql://arena_registry:${REGISTRY_PASSWORD:?}@postgres:${DATABASE_PORT:?}/arena?sslmode=verify-full&sslrootcert=/etc/arena/tls/authority.crt
      ARENA_ADDRESSES__REGISTRY: 0.0.0.0:${REGISTRY_PORT:?}
      ARENA_STAFF_ADDRESS: ${STAFF_ADDRESS:-}
    volumes:
      - ./tls/registry:/etc/arena/tls:ro
      - /var/tmp
    networks: [site, database, private]
    ports: ["${PRIVATE_IP:?}:${REGISTRY_PORT:?}:${REGISTRY_PORT:?}", "${STAFF_REGISTRY_PORTS:?}"]
    depends_on:
      migrate: {condition: service_completed_successfully}

  scheduler:
    extends: {file: common.yaml, service: service}
    command: [serve, scheduler]
    healthcheck:
      test: [CMD, python, -m, arena_cli.health, scheduler]
    env_file: [settings/scheduler.env]
    environment:
      ARENA_DATABASE_URL: postgresql://arena_scheduler:${SCHEDULER_PASSWORD:?}@postgres:${DATABASE_PORT:?}/arena?sslmode=verify-full&sslrootcert=/etc/arena/tls/authority.crt
      ARENA_ADDRESSES__SCHEDULER: 0.0.0.0:${SCHEDULER_PORT:?}
      ARENA_STAFF_ADDRESS: ${STAFF_ADDRESS:-}
      ARENA_ADDRESSES__REGISTRY: registry:${REGISTRY_PORT:?}
      ARENA_ADDRESSES__ENVD: envd:7000
    volumes:
      - ./tls/scheduler:/etc/arena/tls:ro
    networks: [site, database, referee, private]
    ports: ["${PRIVATE_IP:?}:${SCHEDULER_PORT:?}:${SCHEDULER_PORT:?}", "${STAFF_SCHEDULER_PORTS:?}"]
    depends_on:
      migrate: {condition: service_completed_successfully}

  worker:
    extends: {file: "${SANDBOXD_FILE:?}", service: worker}
    networks: [database, referee, sandboxes]
    depends_on:
      migrate: {condition: service_completed_successfully}
      sandboxd: {condition: service_healthy}

  envd:
    extends: {file: common.yaml, service: envd}
    networks: [referee]

  sandboxd:
    extends: {file: "${SANDBOXD_FILE:?}", service: sandboxd}

networks:
  site: {internal: true}
  database: {internal: true}
  referee: {internal: true}
  sandboxes: {internal: true}
  # Docker publishes no port from an internal network. The gateway also calls providers and the LMS through this one.
  public: {}
  # For staff and added machines. Without masquerading, replies get out and new connections get no answer.
  private:
    driver_opts: {com.docker.network.bridge.enable_ip_masquerade: "false"}
