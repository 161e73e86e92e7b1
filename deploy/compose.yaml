# docs/deploy.md has the steps.
name: relay

services:
  relay:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    init: true
    stop_grace_period: 40s  # Running turns get 25 s to finish.
    env_file:  # For secrets that you keep outside the volume.
      - path: .env
        required: false
    ports:
      - 127.0.0.1:8080:8080  # Webhooks need a proxy with HTTPS in front. Socket Mode and polling need none.
    volumes:
      - workspace:/workspace
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

volumes:
  workspace:
