"""The decision log's lines, as people read them."""

import re
from collections.abc import Iterable

from relay.engine.log import Line
from relay.engine.log_facts import outcome_of
from relay.policy.secrecy import marks_in, shared

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_TEMPLATES = {
    "accepted": "accepted on {surface}",
    "duplicate": "delivered again, and dropped",
    "ignored": "ignored: {why}",
    "waiting": "waiting: {why}",
    "first_look": "first look: {why}",
    "progress": "still working",
    "desk": "laid the desk",
    "commit": "committed {commit:.10} to {page}: {reason}",
    "post": "posted on {surface}: {text}",
    "edit": "edited on {surface}: {text}",
    "alert": "alert on {surface}: {text}",
    "unsent": "not sent on {surface}: {text}",
    "channel": "{surface}: {text}",
    "issue": "{surface}: {text}",
    "check": "failed the checks: {problems}",
    "approval": "asked {approvers} to approve {approval}, because {why}: {text}",
    "decision": "approval {approval} {verdict} {by}",
    "command": "{outcome} {by}: {text}",
    "marked": "{surface} is marked {mark}",
    "unmarked": "{surface} is no longer marked {mark}",
    "change": "{change} from {source}: {summary}",
    "problem": "{page}:{line}: {why}",
    "outcome": "outcome: {outcome}",
}
_NO_REPLY = {"sent": "sent messages, and no reply", "acted": "acted, and sent no reply"}


class _Fields(dict[str, object]):
    def __missing__(self, key: str) -> str:
        return "[no longer kept]" if self.get("expired") else "[confidential]"


def printable(text: str) -> str:
    """People's text must not be able to drive the terminal."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def describe(line: Line, *, whole: bool = False, turn: Iterable[Line] = ()) -> str:
    """`turn` has the lines of its turn."""
    fields = _Fields({key: ", ".join(value) if isinstance(value, list) else value for key, value in line.items()})
    if named := [*filter(None, [line.get("place")]), *([f"to {fields['to']}"] if line.get("to") else ())]:
        fields["surface"] = f"{line['surface']} ({', '.join(named)})"
    if line["kind"] == "outcome":
        fields["outcome"] = _NO_REPLY.get(outcome := outcome_of(line["outcome"], turn), outcome)
    match line["kind"]:
        case "route":
            task = f" → [[{line['task']}]]" if line["task"] else ""
            joined = f", joining {line['turn']}" if line["turn"] != line["event"] else ""
            said = f"{line['intent']} from {line['who']} on {fields['surface']}{task}"
            text = f"{said} ({line['why']}{joined}): {fields['text']}"
        case "model":
            tokens = f"{line['input'] + line['cache_read'] + line['cache_write']:,} in ({line['cache_read']:,} cached)"
            cost = "price unknown" if line["cost"] is None else f"${line['cost']:.4f}"
            text = f"{line['model']}: {tokens}, {line['output']:,} out, {line['seconds']:.1f} s, {cost}"
        case "tool":
            arguments = (value for value in line.get("arguments", {}).values() if isinstance(value, str | int))
            subject = ", ".join(" ".join(str(value).split())[:48] for value in list(arguments)[:3])
            subject = subject or ", ".join(map(str, line.get("arguments", {}).get("names", ())))
            text = f"{line['tool']}({subject})" + (f": {line['reason']}" if line.get("reason") else "")
            text += "" if line["ok"] else f" FAILED: {fields['result']}"
        case kind:
            text = _TEMPLATES.get(kind, "{kind}: {error}" if "error" in line else "{kind}").format_map(fields)
    if whole:
        return printable(text.strip())
    text = printable(" ".join(text.split()))
    return text if len(text) <= 220 else f"{text[:219]}…"


def shared_view(lines: Iterable[Line], marks: Iterable[Line] | None = None) -> list[Line]:
    """Without the content of surfaces that are marked confidential, though they were not at the time.

    `marks` are the log's `marked` and `unmarked` lines, unless all that matter are among `lines`.
    """
    lines = list(lines)
    return shared(lines, lines, marks_in(lines if marks is None else marks))
