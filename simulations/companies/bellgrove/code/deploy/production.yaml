services:
  web:
    image: registry.example.com/bellgrove/backend:${VERSION}
    command: gunicorn --bind 0.0.0.0:8000 --threads 64 "bellgrove.app:create_app()"
    env_file: /etc/bellgrove/secrets
    environment: &backend
      APP_URL: https://app.bellgrove.example.com
      REDIS_URL: redis://redis.production.example.com:6379/0
      SMTP_HOST: smtp.production.example.com
    deploy:
      replicas: 2
  worker:
    image: registry.example.com/bellgrove/backend:${VERSION}
    command: python -m bellgrove.worker
    env_file: /etc/bellgrove/secrets
    environment: *backend
    deploy:
      replicas: 4
