from contextlib import closing

import pytest

from benchmarks.postgres import Wire
from tests.engine.fleet import fleet_of


@pytest.fixture
async def fleet(unstarted, address):
    async with fleet_of(unstarted, address) as fleet:
        yield fleet


@pytest.fixture
def wire(postgres):
    with closing(Wire(postgres)) as wire:
        yield wire
