ENV ?= staging
export VERSION ?= $(shell git rev-parse --short HEAD)
IMAGE = registry.example.com/bellgrove/backend:$(VERSION)

URL_staging = https://staging.bellgrove.example.com
URL_production = https://app.bellgrove.example.com

# Build this commit and ship it: make release ENV=production
release:
	docker build --push --tag $(IMAGE) ../backend
	docker --context $(ENV) stack deploy --compose-file $(ENV).yaml bellgrove
	cd ../frontend && npm install && VITE_APP_URL=$(URL_$(ENV)) npm run build
	aws s3 sync --delete ../frontend/dist s3://bellgrove-app-$(ENV)

# Ship what is on staging to production.
promote:
	docker --context production stack deploy --compose-file production.yaml bellgrove
	aws s3 sync --delete s3://bellgrove-app-staging s3://bellgrove-app-production
