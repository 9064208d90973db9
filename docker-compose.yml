# A team's services, reachable from this machine only. "make .env" generates the secrets. See docs/deployment.md.
name: isosweep

x-database-password: &database-password ${POSTGRES_PASSWORD:?run "make .env", or choose a password of letters and digits}
x-access-key: &access-key ${ISOSWEEP_STORE_ACCESS_KEY:?run "make .env", or choose an access key of 3 or more characters}
x-secret-key: &secret-key ${ISOSWEEP_STORE_SECRET_KEY:?run "make .env", or choose a secret key of 8 or more characters}

x-probe: &probe {interval: 5s, timeout: 5s, retries: 6, start_period: 1m}

x-setup: &setup
  image: temporalio/admin-tools:${TEMPORAL_VERSION:-1.32.2}
  volumes: ["./deploy:/deploy:ro"]

x-worker-settings: &worker-settings
  ISOSWEEP_TEMPORAL_ADDRESS: temporal:7233
  ISOSWEEP_STORE_ENDPOINT: http://minio:9000
  ISOSWEEP_STORE_ACCESS_KEY: *access-key
  ISOSWEEP_STORE_SECRET_KEY: *secret-key
  ISOSWEEP_METRICS_ADDRESS: 0.0.0.0:9464

x-worker: &worker
  depends_on:
    namespace: {condition: service_completed_successfully}
    minio: {condition: service_healthy}
  healthcheck: {<<: *probe, test: [CMD, isosweep, worker, --check], interval: 15s}
  restart: unless-stopped
  # An init process reaps the orphaned processes of commands.
  init: true
  # Long enough for running trials to write their checkpoints.
  stop_grace_period: 30s

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *database-password
    volumes: ["database:/var/lib/postgresql/data"]
    # Check over TCP: the temporary server that initialises a new volume listens only on its Unix socket.
    healthcheck: {<<: *probe, test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]}
    restart: unless-stopped

  schema:
    <<: *setup
    command: [sh, /deploy/schema.sh]
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: 5432
      SQL_USER: temporal
      SQL_PASSWORD: *database-password
    depends_on:
      postgres: {condition: service_healthy}

  temporal:
    image: temporalio/server:${TEMPORAL_VERSION:-1.32.2}
    environment:
      DB: postgres12
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *database-password
      # PostgreSQL allows 100 connections, and each of Temporal's four services has its own connection pool.
      SQL_MAX_CONNS: 10
      SQL_VIS_MAX_CONNS: 5
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /deploy/temporal.yaml
      TEMPORAL_ALLOW_NO_AUTH: "true"
      LOG_LEVEL: warn
    volumes: ["./deploy:/deploy:ro"]
    ports: ["127.0.0.1:7233:7233"]
    depends_on:
      schema: {condition: service_completed_successfully}
    healthcheck: {<<: *probe, test: [CMD, nc, -z, 127.0.0.1, "7233"]}
    restart: unless-stopped

  namespace:
    <<: *setup
    command: [sh, /deploy/namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    depends_on:
      temporal: {condition: service_healthy}

  ui:
    image: temporalio/ui:${TEMPORAL_UI_VERSION:-2.56.1}
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_CORS_ORIGINS: http://localhost:8233
      TEMPORAL_DISABLE_NEWS_FETCH: "true"
      TEMPORAL_DISABLE_WRITE_ACTIONS: "true"
    ports: ["127.0.0.1:8233:8080"]
    depends_on:
      temporal: {condition: service_healthy}
    healthcheck: {<<: *probe, test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/healthz"]}
    restart: unless-stopped

  # pgsty/silo is a maintained fork of MinIO, whose official image is unmaintained. Both images include mc.
  minio:
    image: ${MINIO_IMAGE:-pgsty/silo:RELEASE.2026-11-12T00-00-00Z}
    command: [server, /data]
    environment:
      MINIO_ROOT_USER: *access-key
      MINIO_ROOT_PASSWORD: *secret-key
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    volumes: ["store:/data"]
    ports: ["127.0.0.1:9000:9000"]
    healthcheck: {<<: *probe, test: [CMD, mc, ready, local]}
    restart: unless-stopped

  worker:
    <<: *worker
    build: {context: ., target: cpu}
    environment:
      <<: *worker-settings
      ISOSWEEP_DEVICE: cpu
      ISOSWEEP_SLOTS: ${WORKER_SLOTS:-auto}
    volumes: ["cpu-cache:/home/isosweep"]
    ports: ["127.0.0.1:9464:9464"]

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build: {context: ., target: gpu}
    environment:
      <<: *worker-settings
      ISOSWEEP_DEVICE: ${GPU_DEVICE:-cuda}
      ISOSWEEP_SLOTS: ${GPU_SLOTS:-auto}
    volumes: ["gpu-cache:/home/isosweep"]
    ports: ["127.0.0.1:9465:9464"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

volumes:
  database:
  store:
  cpu-cache:
  gpu-cache:
