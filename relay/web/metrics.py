"""Prometheus metrics. The route is open, so no label holds a name from the graph."""

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Gauge, Histogram, generate_latest

from relay.engine.log import Line
from relay.graph.replicas.graph import ReplicatedGraph
from relay.web.health import OK
from relay.web.sources import Sources

_TOKENS = ("input", "output", "cache_read", "cache_write")
_ERRORS = ("failed", "parked", "rejected", "tool")


class Metrics:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._registry = registry = CollectorRegistry()
        for name, meaning, measure in (
            ("queue_depth", "Turns and events that run or wait", lambda: len(sources.dispatcher.jobs())),
            ("queue_age_seconds", "How long ago the oldest of them was accepted", self._queue_age),
            ("parked_events", "Events that wait for an admin's retry", lambda: len(sources.journal.jobs("parked"))),
            ("leader", "1 on the replica that runs the turns", lambda: sources.journal.leads),
            ("pending_approvals", "Approvals that wait for a decision", lambda: len(sources.approvals.pending())),
        ):
            Gauge(f"relay_{name}", meaning, registry=registry).set_function(measure)
        if isinstance(graph := sources.graph, ReplicatedGraph):
            unpushed = Gauge("relay_unpushed_writes", "Page writes that wait for the git remote", registry=registry)
            unpushed.set_function(lambda: graph.waiting)
        self._up = Gauge("relay_up", "1 while /healthz calls the part ok", ["part"], registry=registry)
        buckets = (0.5, 1, 2.5, 5, 10, 20, 40, 60, 120, 300, 900)
        self._turns = Histogram(
            "relay_turn_seconds", "A turn's time, with its waits", buckets=buckets, registry=registry
        )
        self._errors = Counter("relay_errors", "Failures, by kind", ["kind"], registry=registry)
        self._tokens = Counter("relay_tokens", "The model's tokens", ["kind"], registry=registry)
        self._cost = Counter("relay_cost_dollars", "The cost of calls whose price is known", registry=registry)
        self._unpriced = Counter("relay_unpriced_calls", "Model calls whose price is unknown", registry=registry)
        # A series that first appears at 1 shows no increase, so the first error would raise no alert.
        for counter, kinds in ((self._errors, _ERRORS), (self._tokens, _TOKENS)):
            for kind in kinds:
                counter.labels(kind)
        if sources.journal.leads:  # So that a sum over the replicas counts each once.
            sources.journal.listeners.append(self._count)

    async def scrape(self, request: web.Request) -> web.Response:
        for part, state in self._sources.health().items():
            self._up.labels(part).set(state == OK)
        return web.Response(body=generate_latest(self._registry), headers={"Content-Type": CONTENT_TYPE_LATEST})

    def _queue_age(self) -> float:
        now = self._sources.journal.clock.now()
        return max(((now - job.accepted).total_seconds() for job in self._sources.dispatcher.jobs()), default=0)

    def _count(self, line: Line) -> None:
        kind = line["kind"]
        if kind == "outcome" and line["turn"] == line["event"] and "seconds" in line:
            self._turns.observe(line["seconds"])
        elif kind == "model":
            for tokens in _TOKENS:
                self._tokens.labels(tokens).inc(line[tokens])
            self._unpriced.inc() if line["cost"] is None else self._cost.inc(line["cost"])
        elif kind in _ERRORS and not line.get("ok"):
            self._errors.labels(kind).inc()
