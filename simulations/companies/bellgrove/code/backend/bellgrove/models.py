import json
from base64 import b64decode, b64encode
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Account:
    id: int
    name: str
    owner_email: str
    plan: str


@dataclass(frozen=True)
class Source:
    id: str
    account_id: int
    name: str
    paused: bool


@dataclass(frozen=True)
class Endpoint:
    id: int
    url: str
    signing_secret: str


@dataclass(frozen=True)
class Event:
    id: str
    source_id: str
    fingerprint: str
    content_type: str
    body: bytes
    attempt: int = 0

    def dumps(self) -> str:
        return json.dumps(asdict(self) | {"body": b64encode(self.body).decode()})

    @classmethod
    def loads(cls, raw: str) -> "Event":
        fields = json.loads(raw)
        return cls(**fields | {"body": b64decode(fields["body"])})
