"""How many pasted credentials the redactor catches, and how many look-alike lines it leaves whole.

    python -m benchmarks.redaction             # the tuning part, with each failure
    python -m benchmarks.redaction --held-out  # the other part: totals only, so that nothing is tuned on it

The lists in lists/ are model-written. Values are made here from a seed, so no file holds one.
"""

import argparse
import base64
import hashlib
import random
import re
import string
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from relay.policy.redaction import Redactor

LISTS = Path(__file__).parent / "lists"
SEED = "relay-redaction-1"
HELD_OUT_PERCENT = 40
FILLINGS = 5
# A credential has leaked if this many of its characters in a row are left.
LEAK_CHARS = 5

_WORDS = "walrus maple dragon copper violet falcon biscuit tundra monkey harvest pickle lantern sunshine".split()  # noqa: SIM905
_ALPHABETS = {
    "alnum": string.ascii_letters + string.digits,
    "letters": string.ascii_letters,
    "upper": string.ascii_uppercase + "234567",
    "digits": string.digits,
    "hex": "0123456789abcdef",
}
# «=shape» is filler beside the credential; «alphabet:length» is that many random characters.
_BLANK = re.compile(r"«(=?)(\w+)(?::(\d+))?»")


def _drawn(rng: random.Random, alphabet: str, length: int) -> str:
    return "".join(rng.choices(_ALPHABETS[alphabet], k=length))


def _mixed(rng: random.Random) -> str:
    if rng.random() < 0.5:
        return f"{rng.choice(_WORDS).title()}{rng.choice('!@#$%&*')}{rng.randrange(10, 2030)}{rng.choice(['', '!'])}"
    return _drawn(rng, "letters", 2) + "".join(
        _drawn(rng, "alnum", 3) + rng.choice("!@#$%^&*+?~") + _drawn(rng, "digits", 1) for _ in range(3)
    )


def _any_of(*shapes: str) -> Callable[[random.Random], str]:
    return lambda rng: SHAPES[rng.choice(shapes)](rng)


SHAPES: dict[str, Callable[[random.Random], str]] = {
    "weak": lambda rng: rng.choice(_WORDS) + rng.choice(["", *_WORDS[:2]]),
    "numbered": lambda rng: rng.choice([str.lower, str.title])(rng.choice(_WORDS)) + str(rng.randrange(1, 2030)),
    "joined": lambda rng: f"{rng.choice(_WORDS)}{rng.randrange(1, 99)}-{'-'.join(rng.sample(_WORDS, 2))}",
    "phrase": lambda rng: " ".join(rng.sample(_WORDS, 4)),
    "mixed": _mixed,
    "alnum": lambda rng: _drawn(rng, "alnum", rng.choice([20, 24, 32, 40])),
    "hex32": lambda rng: _drawn(rng, "hex", 32),
    "hex40": lambda rng: _drawn(rng, "hex", 40),
    "hex64": lambda rng: _drawn(rng, "hex", 64),
    "b64": lambda rng: base64.b64encode(rng.randbytes(rng.choice([24, 30, 32]))).decode(),
    "uuid": lambda rng: str(uuid.UUID(int=rng.getrandbits(128), version=4)),
    "word": _any_of("weak", "numbered", "numbered", "joined", "alnum", "hex32"),
    "pw": _any_of("weak", "numbered", "joined", "mixed", "mixed", "alnum", "b64"),
    "key": _any_of("alnum", "alnum", "hex32", "hex64", "b64", "uuid"),
}
# How a line arrives: bare, in a code block, with Windows line ends, inside a message, or as inline code.
_SETTINGS: list[Callable[[str], str]] = [
    lambda text: text,
    lambda text: f"```\n{text}\n```",
    lambda text: f"{text}\n".replace("\n", "\r\n"),
    lambda text: f"this is what I see on web-2\n{text}\nany idea?",
    lambda text: f"```{text}```" if "\n" in text or "`" in text else f"from the box: `{text}`",
]


@dataclass(frozen=True)
class Case:
    form: str
    text: str
    values: tuple[str, ...]

    def leaks(self, redacted: str) -> bool:
        pieces = (value[at : at + LEAK_CHARS] for value in self.values for at in range(len(value) - LEAK_CHARS + 1))
        return any(piece in redacted and piece not in self.form for piece in pieces)


def is_held_out(form: str) -> bool:
    return int(hashlib.sha256(f"{SEED}{form}".encode()).hexdigest(), 16) % 100 < HELD_OUT_PERCENT


def forms(name: str) -> list[str]:
    return [line for line in (LISTS / f"{name}.txt").read_text("utf-8").splitlines() if not line.startswith("## ")]


def _filled(form: str, filling: int) -> Case:
    rng, values = random.Random(f"{SEED}{form}{filling}"), []

    def fill(blank: re.Match[str]) -> str:
        filler, shape, length = blank.groups()
        value = _drawn(rng, shape, int(length)) if length else SHAPES[shape](rng)
        if not filler:
            values.append(value)
        return value

    text = _BLANK.sub(fill, form.replace("\\n", "\n"))
    return Case(form, _SETTINGS[filling % len(_SETTINGS)](text), tuple(values))


def cases(name: str, *, held_out: bool) -> Iterator[Case]:
    chosen = [form for form in forms(name) if is_held_out(form) == held_out]
    for form in chosen if held_out else chosen + forms(f"{name}-tuning"):
        yield from (_filled(form, filling) for filling in range(FILLINGS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--held-out", action="store_true")
    held_out, redact = parser.parse_args().held_out, Redactor().text
    verdicts: list[tuple[str, str, Callable[[Case], bool]]] = [
        ("secrets", "caught", lambda case: not case.leaks(redact(case.text))),
        ("ordinary", "kept", lambda case: redact(case.text) == case.text),
    ]
    for name, verb, passes in verdicts:
        tried = list(cases(name, held_out=held_out))
        failed = [case for case in tried if not passes(case)]
        by_form = {case.form: case for case in failed}
        if not held_out:
            for case in by_form.values():
                print(f"  not {verb}: {redact(case.text)!r}")
        good, total = len(tried) - len(failed), len(tried) // FILLINGS
        print(
            f"{name}: {good} of {len(tried)} {verb} ({good / len(tried):.1%});"
            f" {total - len(by_form)} of {total} forms in every filling"
        )


if __name__ == "__main__":
    main()
