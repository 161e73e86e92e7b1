services:
  web:
    image: registry.example.com/bellgrove/backend:${VERSION}
    command: gunicorn --bind 0.0.0.0:8000 --threads 8 "bellgrove.app:create_app()"
    env_file: /etc/bellgrove/secrets
    environment: &backend
      APP_URL: https://staging.bellgrove.example.com
      REDIS_URL: redis://redis.staging.example.com:6379/0
      SMTP_HOST: smtp.staging.example.com
    deploy:
      replicas: 1
  worker:
    image: registry.example.com/bellgrove/backend:${VERSION}
    command: python -m bellgrove.worker
    env_file: /etc/bellgrove/secrets
    environment: *backend
    deploy:
      replicas: 1
