"""How much time and memory the engine adds, with an instant model: `python -m benchmarks.speed [MEASURE]...`.

Relay runs as the real `relay serve`, in a process of its own. The stand-ins run in this one.
"""
