"""Scripted models. They prove the plumbing and the guards, never judgment."""

import asyncio

from relay.sandbox.model import Use

NORA, MARCUS, LI, DANA, SAM, PRIYA = (f"U0{name}" for name in ("NORA", "MARCUS", "LI", "DANA", "SAM", "PRIYA"))
ENGINEERING, PLANNING = "C0ENGINEERING", "C0PLANNING"
INGRESS = "backend/bellgrove/ingress.py"


def use(tool, /, **arguments):
    return Use(tool, arguments)


def act(tool, /, **arguments):
    return Use(tool, {"reason": f"Because of {tool}"} | arguments)


def open_task(name="outage", **arguments):
    return act("create_page", **{"kind": "task", "name": name, "title": name, "body": "## Now\nLooking."} | arguments)


def note(page, text, section="Timeline"):
    return act("edit_page", name=page, edits=[{"append_to": section, "text": text}])


SILENT = use("stay_silent", reason="Nothing to add")


def moves(*steps):
    """One move per model call of a turn; the last repeats. A function is given the request."""

    def script(asked):
        move = steps[min(asked.step, len(steps) - 1)]
        return move(asked) if callable(move) else move

    return script


def by_event(**scripts):
    """The script whose name occurs in the turn's first event, as a word of its text or as its intent."""

    def script(asked):
        event = asked.events[0]
        steps = next((steps for word, steps in scripts.items() if word in f"{event['intent']} {event['text']}"), None)
        return moves(*steps)(asked) if steps else SILENT

    return script


class Gate:
    """A move that the model holds back until the test opens the gate."""

    def __init__(self, move):
        self.move, self.reached, self.opened = move, asyncio.Event(), asyncio.Event()

    async def __call__(self, asked):
        self.reached.set()
        await self.opened.wait()
        return self.move


async def until(condition, seconds=10):
    async with asyncio.timeout(seconds):
        while not (result := condition()):
            await asyncio.sleep(0.01)
    return result
