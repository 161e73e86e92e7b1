"""Against the real program."""

import asyncio
import shutil
import socket
from contextlib import suppress
from datetime import UTC, datetime

import aiohttp
import pytest

from relay.core.errors import Transient

PROGRAM = shutil.which("prometheus-alertmanager")
pytestmark = pytest.mark.skipif(not PROGRAM, reason="needs `apt install prometheus-alertmanager`")

CONFIG = """
route: {{receiver: relay, group_wait: 100ms, group_interval: 200ms, repeat_interval: 200ms}}
receivers:
  - name: relay
    webhook_configs:
      - url: {url}/alerts/alertmanager
        http_config: {{authorization: {{credentials: alert-token}}}}
"""


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.05)


@pytest.fixture
async def tell(url, tmp_path):
    (tmp_path / "config.yml").write_text(CONFIG.format(url=url))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    flags = [f"--config.file={tmp_path}/config.yml", f"--storage.path={tmp_path}", f"--web.listen-address={address}"]
    process = await asyncio.create_subprocess_exec(PROGRAM, *flags, "--cluster.listen-address=")

    async def tell(alerts):
        async with asyncio.timeout(30):
            while True:
                with suppress(aiohttp.ClientConnectorError):
                    async with aiohttp.request("POST", f"http://{address}/api/v2/alerts", json=alerts) as response:
                        assert response.status == 200
                        return
                await asyncio.sleep(0.05)

    yield tell
    process.terminate()
    await process.wait()


async def test_forty_alerts_fire_repeat_and_resolve_through_a_passing_fault(tell, inbox):
    async def fail_once(event):
        del inbox.accept
        raise Transient("The disk is full.")

    def keys(status):
        return {event.key for event in inbox.events if event.detail.status == status}

    inbox.accept = fail_once
    alerts = [
        {"labels": {"alertname": "HostDown", "instance": f"web-{n}"}, "annotations": {"summary": "No answer"}}
        for n in range(40)
    ]
    await tell(alerts)
    await until(lambda: len(inbox.events) >= 120)
    assert len(keys("firing")) == 40
    assert any(event.text.startswith("HostDown: No answer") and "web-7" in event.text for event in inbox.events)

    await tell([alert | {"endsAt": datetime.now(UTC).isoformat()} for alert in alerts])
    await until(lambda: len(keys("resolved")) == 40)
    assert len({event.detail.identity for event in inbox.events}) == 40
