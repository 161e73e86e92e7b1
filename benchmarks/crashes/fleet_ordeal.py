"""The ordeal of several replicas. Faults overlap: the next comes as soon as there is a leader and a standby."""

import asyncio
import random
import signal
import time
from collections.abc import Coroutine
from functools import partial
from typing import Any

from benchmarks.crashes.fleet import RETRY_DELAYS, Fleet, Replica
from benchmarks.crashes.ordeal import LEAST_IN_FLIGHT, UNANSWERED, Ordeal
from benchmarks.crashes.server import PATIENCE_SECONDS
from benchmarks.crashes.team import Team
from benchmarks.crashes.traps import Kill
from benchmarks.crashes.verdict import disagreements, empty_promises, history_faults
from benchmarks.crashes.weather import Weather
from relay.core.limits import WRITE_SECONDS
from relay.sandbox.standin import Call, Fault

TRAP_SECONDS = 6
ASK_SECONDS = 1
COMMITS_BETWEEN = 2
STRAGGLING_SECONDS = 2
"""So soon after a take-over, a call to the model may be the earlier leader's, which cannot store the answer."""
LONG_FREEZE_SECONDS = WRITE_SECONDS + 20
"""By then the next leader has stopped waiting for the frozen one's posts, and has sent them itself."""
SIGNALS = {"kill": signal.SIGKILL} | dict.fromkeys(("short freeze", "freeze", "long freeze"), signal.SIGSTOP)
_WRITE, _NEW_EPOCH = b"SELECT begin_write(", b"UPDATE head SET (stamp, epoch)"
_TRY = b"VALUES ('\\x%s'" % b"try".hex().encode()


class FleetOrdeal(Ordeal):
    def __init__(self, fleet: Fleet, team: Team, weather: Weather, chance: random.Random) -> None:
        super().__init__(fleet.replicas, team, weather, chance)
        self._fleet = fleet
        self._mending: dict[object, asyncio.Task[None]] = {}
        """By what is out of order."""
        self._loses_answer: set[Replica] = set()
        self._led_since = 0.0
        self._world.slack.transport.retry_delays = self._world.linear.webhooks.retry_delays = RETRY_DELAYS
        self._world.linear.webhooks.restamp_retries = True
        for replica in fleet.replicas:
            replica.wire.loses_answer = partial(self._overhear, replica)

    async def run(self, kills: list[Kill]) -> None:
        try:
            await asyncio.gather(*map(self._start, self._fleet.replicas))
            await self._steady()
            self._mending["people"] = asyncio.create_task(self._keep_asking())
            await super().run(kills)
        finally:
            for task in self._mending.values():
                task.cancel()
            await asyncio.gather(*self._mending.values(), return_exceptions=True)

    def verdict(self) -> list[str]:
        fleet, found = self._fleet, super().verdict()
        for repository in (fleet.remote.folder, *(replica.world.workspace.root for replica in fleet.replicas)):
            found += history_faults(repository, self.team)
        return [*found, *self._disagreements(), *empty_promises(self._world, fleet.balancer.acknowledged)]

    async def _live_until(self, kill: Kill) -> bool:
        await self._steady()
        # Or else, on a slow machine, every fault would meet the same turns at their first step.
        enough, latest = self._progress.commits + COMMITS_BETWEEN, time.monotonic() + TRAP_SECONDS
        await self._until(lambda: self._progress.commits >= enough or time.monotonic() > latest, TRAP_SECONDS)
        await self._fill()
        leader, standbys = await self._steady()
        self._server, traps = leader, self._traps[leader]
        traps.arm(kill, SIGNALS.get(kill.fault, 0))
        latest = time.monotonic() + TRAP_SECONDS

        def is_over() -> bool:
            return not traps.armed or time.monotonic() > latest

        # The turns in flight may all be waiting, and then only a new one reaches the trap.
        while not await self._until(is_over, ASK_SECONDS, "accept" if kill.effect == "accept" else ""):
            self._people.start(self._ask())
        where = "some other moment" if traps.disarm() else kill.effect
        self._people.start(self._ask())  # So that a webhook meets every fault.
        self._progress.follow()
        if counts := (turns := len(self._progress.in_flight)) >= LEAST_IN_FLIGHT:
            self.report.in_flight.append(turns)
            self.report.counts.update([f"blows: {kill.fault}", f"blows at {where}"])
        self._note(f"{kill.fault} at {where}, while {leader.world.workspace.root.name} leads {turns} turns")
        await self._strike(kill.fault, leader, standbys)
        return counts

    async def _strike(self, fault: str, leader: Replica, standbys: list[Replica]) -> None:
        fleet, chance = self._fleet, self._chance
        match fault:
            case "kill":
                leader.signal(signal.SIGKILL)
                await self._take_over("kill", standbys)
                self._mend(leader, self._restart(leader))
            case "standby's kill":
                self._mend(standby := chance.choice(standbys), self._restart(standby))
            case "short freeze":
                leader.signal(signal.SIGSTOP)
                await self._wake(leader, chance.uniform(1, 12))
            case "freeze" | "long freeze":
                leader.signal(signal.SIGSTOP)
                seconds = await self._take_over("freeze", standbys)
                rest = chance.uniform(0, 5) if fault == "freeze" else LONG_FREEZE_SECONDS - seconds
                self._mend(leader, self._wake(leader, rest))
            case "reset":
                self._reset(chance.choice([[leader], [leader], fleet.replicas]))
            case "lost answer":
                self._loses_answer.update(fleet.replicas)
            case "black hole":
                leader.wire.flowing.clear()
                seconds = await self._take_over("black hole", standbys) if chance.random() < 0.5 else 0
                self._mend(leader, self._reconnect(leader, chance.uniform(0, 3 if seconds else 9)))
            case "database crash" | "database restart":
                await asyncio.to_thread(fleet.database.stop, crash=fault == "database crash")
                await asyncio.sleep(chance.uniform(0, 3))
                await asyncio.to_thread(fleet.database.start)
            case "remote gone":
                self._take_remote_away(chance.uniform(2, 30))
            case _:
                raise ValueError(fault)

    async def _take_over(self, cause: str, standbys: list[Replica]) -> float:
        struck = time.monotonic()
        others = [replica for replica in self._fleet.replicas if replica is not self._server]
        while "leader" not in await asyncio.gather(*(each.role() for each in others if self._is_free(each))):
            assert time.monotonic() < struck + PATIENCE_SECONDS, f"Nobody takes over.\n{standbys[0].errors}"
            await asyncio.sleep(0.1)
        self.report.take_overs.append((cause, seconds := time.monotonic() - struck))
        self._note(f"taken over in {seconds:.1f} s")
        return seconds

    async def _steady(self, least_standbys: int = 1) -> tuple[Replica, list[Replica]]:
        """Waits for a leader and standbys that nothing ails."""
        deadline = time.monotonic() + 2 * PATIENCE_SECONDS
        while True:
            free = list(filter(self._is_free, self._fleet.replicas))
            for replica in free:
                assert replica.process.returncode is None, f"A replica has ended by itself.\n{replica.errors}"
            roles = dict(zip(free, await asyncio.gather(*(replica.role() for replica in free)), strict=True))
            leaders, standbys = ([each for each in free if roles[each] == role] for role in ("leader", "standby"))
            if len(leaders) == 1 and len(standbys) >= least_standbys:
                return leaders[0], standbys
            assert time.monotonic() < deadline, f"The replicas do not recover: {list(roles.values())}"
            await asyncio.sleep(0.2)

    def _mend(self, part: object, mending: Coroutine[Any, Any, None]) -> None:
        self._mending[part] = asyncio.create_task(mending)

    def _is_free(self, replica: Replica) -> bool:
        if (mending := self._mending.get(replica)) and mending.done():
            self._mending.pop(replica).result()
        return replica not in self._mending

    async def _start(self, replica: Replica) -> None:
        assert await replica.start(), replica.errors

    async def _restart(self, replica: Replica) -> None:
        await replica.kill()
        if self._chance.random() < 0.25 and self._fleet.remote.is_up:
            self.report.counts["folders lost with their replica"] += 1
            replica.clone_afresh()
        await self._start(replica)

    async def _wake(self, replica: Replica, seconds: float) -> None:
        await asyncio.sleep(seconds)
        replica.signal(signal.SIGCONT)
        self._note(f"{replica.world.workspace.root.name} wakes")

    async def _reconnect(self, replica: Replica, seconds: float) -> None:
        """What was sent into the black hole is lost, or it arrives now."""
        await asyncio.sleep(seconds)
        if self._chance.random() < 0.5:
            replica.wire.reset()
        replica.wire.flowing.set()

    def _reset(self, replicas: list[Replica]) -> None:
        for replica in replicas:
            replica.wire.reset()

    def _take_remote_away(self, seconds: float) -> None:
        async def bring_back() -> None:
            await asyncio.sleep(seconds)
            remote.start()

        if earlier := self._mending.pop(remote := self._fleet.remote, None):
            earlier.cancel()
        remote.stop()
        self._mend(remote, bring_back())

    async def _keep_asking(self) -> None:
        while True:
            await asyncio.sleep(ASK_SECONDS)
            if len(self.team.unanswered()) < UNANSWERED:
                self._people.start(self._ask())

    def _overhear(self, replica: Replica, sent: bytes) -> bool:
        """On the wire's thread. True if the answer is to be lost."""
        if _NEW_EPOCH in sent:
            self.team.life, self._led_since = self.team.life + 1, time.monotonic()
        if _WRITE not in sent:
            return False
        self._traps[replica].reach("store", "before")
        if _TRY in sent:
            self._traps[replica].reach("leave-to-post", "before")
        is_lost = replica in self._loses_answer
        self._loses_answer.discard(replica)
        return is_lost

    def _model_fault(self, call: Call) -> Fault | None:
        fault = super()._model_fault(call)
        self.team.dropping |= time.monotonic() < self._led_since + STRAGGLING_SECONDS
        return fault

    async def _finish(self) -> None:
        """Nothing is restarted, since a start would find what a running replica has overlooked."""
        self._weather.calm = True
        self._mending.pop("people").cancel()
        await asyncio.gather(*self._mending.values())
        await self._until_done(WRITE_SECONDS + PATIENCE_SECONDS / 3)
        deadline = time.monotonic() + PATIENCE_SECONDS / 2
        while await asyncio.to_thread(self._disagreements) and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(1)
        leader, _ = await self._steady(len(self._fleet.replicas) - 1)
        for replica in sorted(self._fleet.replicas, key=lambda replica: replica is leader):
            replica.signal(signal.SIGTERM)
            if code := await asyncio.wait_for(replica.process.wait(), PATIENCE_SECONDS):
                self.report.faults.append(f"A replica ended with {code} on SIGTERM")
        balancer, keys = self._fleet.balancer, {line["key"].rpartition(":")[2] for line in self._world.log("accepted")}
        self.report.counts["leaders"] = self.team.life
        self.report.counts["webhook tries"] = balancer.tries
        self.report.counts["webhook tries that failed"] = balancer.refusals
        self.report.counts["acknowledgements checked"] = len(keys & balancer.acknowledged.keys())

    def _disagreements(self) -> list[str]:
        fleet = self._fleet
        [(last_line,)] = fleet.database.run("SELECT max(seq) FROM relay.log")
        return list(disagreements([replica.world for replica in fleet.replicas], fleet.remote.folder, last_line))

    def _note(self, what: str) -> None:
        """For whoever looks into a workspace that was kept."""
        with self._fleet.remote.folder.with_name("blows").open("a") as file:
            print(f"{self._weather.now():%T.%f}"[:-3], what, file=file)
