"""Kill the real `relay serve` amid parallel turns and failing services, and check that nothing is lost or doubled.

    python -m benchmarks.crashes --kills 1000 [--seed 0] [--relay OTHER_CHECKOUT]
    python -m benchmarks.crashes --replicas 3 --faults 200 [--at-once 4]

The model is scripted and the services are the loopback stand-ins. docs/benchmarks.md gives the method.
"""

from benchmarks.crashes.server import company_server

__all__ = ["company_server"]
