# Two replicas, their database and a proxy with HTTPS. docs/deploy.md has the steps.
name: relay-replicas

x-replica: &replica
  build:
    context: ../..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  init: true
  stop_grace_period: 40s  # Running turns get 25 s to finish.
  depends_on: [database]
  env_file: .env
  environment:
    RELAY_CLONE_FROM: ${RELAY_CLONE_FROM:?set it in .env to the git remote}
    RELAY_DATABASE_URL: postgresql://relay@database/relay
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    RELAY_TRUSTED_PROXIES: &proxy 172.30.80.2
    GIT_SSH_COMMAND: >-
      ssh -i /run/secrets/key -o UserKnownHostsFile=/run/secrets/known_hosts
      -o StrictHostKeyChecking=yes -o BatchMode=yes -o ConnectTimeout=10
  secrets: [key, known_hosts]
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  relay-a:
    <<: *replica
    volumes: ["relay-a:/workspace"]

  relay-b:
    <<: *replica
    volumes: ["relay-b:/workspace"]

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: relay
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]

  proxy:
    image: caddy:2
    restart: unless-stopped
    environment:
      RELAY_PUBLIC_URL: ${RELAY_PUBLIC_URL:?set it in .env, like https://relay.example.com}
    ports: ["80:80", "443:443"]
    networks:
      default:
        ipv4_address: *proxy
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]

networks:
  default:
    ipam:
      config:
        - subnet: 172.30.80.0/24
          ip_range: 172.30.80.128/25  # So that no other container is given the proxy's address.

secrets:
  key:
    file: ssh/key
  known_hosts:
    file: ssh/known_hosts

volumes:
  relay-a:
  relay-b:
  database:
  certificates:
