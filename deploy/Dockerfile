# From the repository's root: docker build --file deploy/Dockerfile --tag relay .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md kernel.md ./
COPY relay relay
COPY graph graph
COPY simulations simulations
COPY deploy deploy
RUN python -m venv /opt/relay && /opt/relay/bin/pip install --no-cache-dir --constraint constraints.txt ".[bedrock,charts,mcp,postgres,vertex]"

FROM python:3.11-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home relay \
    && install --directory --owner relay --group relay --mode 700 /workspace
COPY --from=build /opt/relay /opt/relay
COPY --chmod=755 deploy/entrypoint.sh /usr/local/bin/relay
USER 10001
WORKDIR /workspace
VOLUME /workspace
EXPOSE 8080
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8080, timeout=5); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["relay"]
CMD ["serve", "--host", "0.0.0.0"]
