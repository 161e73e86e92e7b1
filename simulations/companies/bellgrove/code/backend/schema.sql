CREATE TABLE accounts (
    id          bigserial PRIMARY KEY,
    name        text NOT NULL,
    owner_email text NOT NULL,
    plan        text NOT NULL DEFAULT 'starter',
    created_at  timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE sources (
    id         text PRIMARY KEY,
    account_id bigint NOT NULL REFERENCES accounts,
    name       text NOT NULL,
    paused     boolean NOT NULL DEFAULT false
);

CREATE TABLE endpoints (
    id             bigserial PRIMARY KEY,
    source_id      text NOT NULL REFERENCES sources,
    url            text NOT NULL,
    signing_secret text NOT NULL,
    enabled        boolean NOT NULL DEFAULT true
);
CREATE INDEX ON endpoints (source_id);

CREATE TABLE deliveries (
    id          bigserial PRIMARY KEY,
    account_id  bigint NOT NULL REFERENCES accounts,
    endpoint_id bigint NOT NULL REFERENCES endpoints,
    event_id    uuid NOT NULL,
    attempt     integer NOT NULL,
    status      integer,
    duration_ms integer NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON deliveries (account_id, created_at);

CREATE TABLE integrations (
    account_id   bigint NOT NULL REFERENCES accounts,
    provider     text NOT NULL,
    access_token text NOT NULL,
    PRIMARY KEY (account_id, provider)
);
