# Every service on one host. docs/operations.md says which variables to put in .env.
# Kafka and MongoDB have no passwords here, so their ports are not published.
name: shophand

x-settings: &settings
  SHOPHAND_MONGODB__URL: mongodb://mongodb:27017/?replicaSet=shophand
  SHOPHAND_KAFKA__SERVERS: kafka:9092
  SHOPHAND_TELEMETRY__OTLP_ENDPOINT: ${OTLP_ENDPOINT:-}

x-model: &model
  ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:?Set it to your Claude API key}

x-approval-key: &approval-key
  SHOPHAND_APPROVAL__KEYS__GATEWAY: ${APPROVAL_KEY:?Set it to 32 or more random characters}

x-service: &service
  image: shophand
  build: { context: ., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  stop_grace_period: 40s
  environment: *settings
  depends_on:
    kafka: { condition: service_healthy }
    mongodb: { condition: service_healthy }
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9400/readyz')"]
    interval: 15s
    start_period: 60s

services:
  gateway:
    <<: *service
    command: [serve, gateway]
    ports: ["127.0.0.1:8400:8400"]
    environment:
      <<: [*settings, *approval-key]
      SHOPHAND_GATEWAY__SECRET: ${GATEWAY_SECRET:?Set it to 32 or more random characters}

  agent:
    <<: *service
    command: [serve, agent]
    environment:
      <<: [*settings, *model]

  adapters:
    <<: *service
    command: [serve, adapters]

  approval:
    <<: *service
    command: [serve, approval]
    environment:
      <<: [*settings, *approval-key]

  memory:
    <<: *service
    command: [serve, memory]
    environment:
      <<: [*settings, *model]

  audit:
    <<: *service
    command: [serve, audit]

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: [kafka:/var/lib/kafka/data]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "localhost:9092", --list]
      interval: 15s
      timeout: 15s
      start_period: 60s

  mongodb:
    image: mongo:8
    restart: unless-stopped
    command: [--replSet, shophand, --bind_ip_all]
    volumes: [mongodb:/data/db]
    healthcheck:
      test:
        - CMD
        - mongosh
        - --quiet
        - --eval
        - >-
          try { rs.status() } catch { rs.initiate({_id: "shophand", members: [{_id: 0, host: "mongodb:27017"}]}) };
          quit(db.hello().isWritablePrimary ? 0 : 1)
      interval: 10s
      start_period: 30s

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    volumes: [./deploy/prometheus:/etc/prometheus:ro]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
    volumes: [./deploy/grafana:/etc/grafana/provisioning:ro]
    ports: ["127.0.0.1:3000:3000"]

  jaeger:
    profiles: [monitoring]
    image: jaegertracing/jaeger:2.10.0
    ports: ["127.0.0.1:16686:16686"]

volumes:
  kafka:
  mongodb:
