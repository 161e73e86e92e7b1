CREATE TABLE lockers (
    id         text PRIMARY KEY,
    address    text NOT NULL,
    free_doors integer NOT NULL
);

CREATE TABLE parcels (
    id           bigserial PRIMARY KEY,
    locker_id    text NOT NULL REFERENCES lockers,
    door         integer NOT NULL,
    carrier      text NOT NULL,
    phone        text NOT NULL,
    code_hash    text NOT NULL,
    state        text NOT NULL DEFAULT 'waiting',
    deposited_at timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX parcels_waiting ON parcels (locker_id, code_hash) WHERE state = 'waiting';

CREATE TABLE usage (
    day     date NOT NULL,
    carrier text NOT NULL,
    parcels integer NOT NULL,
    PRIMARY KEY (day, carrier)
);
