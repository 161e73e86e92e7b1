"""One event's folder, as whoever answers for the model finds it. Nothing in it comes from the scenario."""

import json
from pathlib import Path

from pydantic import ValidationError

from relay.core.files import write_whole
from relay.sandbox.model_rules import blocks_of
from relay.sandbox.scenario.recording import Move
from relay.sandbox.standin import Json
from relay.workspace.config import explain

END = "END OF EVENT. There is nothing more to answer here."

_SHAPES = """\
{"calls": [{"tool": "TOOL_NAME", "input": {"ARGUMENT": "VALUE"}}]}
{"text": "Your final text."}"""

_README = f"""\
You are the model. Read request-1.md, which is all that the model is given, and nothing outside this folder.
Answer with one JSON object, in either shape:

{_SHAPES}

Pass it to the script here, which prints what the model is given next:

sh answer.sh <<'JSON'
...
JSON

Repeat until it prints END OF EVENT.
"""

_SCRIPT = """\
cd "$(dirname "$0")" || exit 1
[ -e END ] && exec cat END
n=1
while [ -e "new-$((n + 1)).md" ]; do n=$((n + 1)); done
rm -f "problem-$n.txt"
cat > draft && mv draft "answer-$n.json"
tries=0
while [ $((tries += 1)) -le 1000 ]; do
    [ -e "problem-$n.txt" ] && cat "problem-$n.txt" && exit 1
    for next in "new-$((n + 1)).md" END; do [ -e "$next" ] && exec cat "$next"; done
    sleep 0.1
done
echo "The answer is saved, but the run has not taken it. Whoever started the run must start it again."
exit 1
"""


class EventFolder:
    """Its methods block."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.event = path / ".event"
        self.kept = path / ".turn.yaml"

    def open(self, event: str) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        for name, text in {self.event.name: event, "README.md": _README, "answer.sh": _SCRIPT}.items():
            write(self.path / name, text)

    def ask(self, number: int, body: Json) -> None:
        messages = body["messages"]
        spoken = max((place for place, message in enumerate(messages) if message["role"] == "assistant"), default=-1)
        write(self.path / f"request-{number}.json", json.dumps(body, ensure_ascii=False, indent=1))
        write(self.path / f"request-{number}.md", _head(body) + _conversation(messages, 0))
        if number > 1:
            write(self.path / f"new-{number}.md", _conversation(messages, spoken + 1))

    def answer(self, number: int) -> bytes:
        path = self.path / f"answer-{number}.json"
        return path.read_bytes() if path.is_file() else b""

    def accept(self, number: int, answer: bytes) -> Move | None:
        """A malformed answer is set aside, with a note that says why."""
        note = self.path / f"problem-{number}.txt"
        try:
            move = Move.model_validate(json.loads(answer, strict=False))
            move.model_dump_json()  # Refuses half of a surrogate pair, which no request could carry.
        except ValidationError as error:
            problem = explain(error)
        except (ValueError, RecursionError) as error:
            problem = f"It is not JSON: {error}"
        else:
            note.unlink(missing_ok=True)
            return move
        (self.path / f"answer-{number}.json").replace(self.path / f"rejected-{number}.json")
        write(note, f"That answer was not used. {problem}\nAnswer again, in either shape:\n{_SHAPES}\n")
        return None

    def close(self, turn: str) -> None:
        write(self.kept, turn)
        write(self.path / "END", f"{END}\n")


def write(path: Path, text: str) -> None:
    """All at once, since someone is watching for it."""
    write_whole(path, text.encode())


def _head(body: Json) -> str:
    system = "\n".join(block["text"] for block in blocks_of(body.get("system", [])))
    tools = (
        f"{tool['name']}: {tool['description']}\n{json.dumps(tool['input_schema'], ensure_ascii=False)}\n"
        for tool in body.get("tools", ())
    )
    return "\n".join(["=== SYSTEM ===", system, "\n=== TOOLS ===", *tools, ""])


def _conversation(messages: list[Json], first: int) -> str:
    blocks = [block for message in messages for block in blocks_of(message["content"])]
    tools = {block["id"]: block["name"] for block in blocks if block["type"] == "tool_use"}
    parts = []
    for message in messages[first:]:
        parts.append(f"=== {message['role'].upper()} ===")
        parts += filter(None, (_block(block, tools) for block in blocks_of(message["content"])))
    return "\n".join(parts) + "\n"


def _block(block: Json, tools: dict[str, str]) -> str:
    match block["type"]:
        case "text":
            return f"{block['text']}\n"
        case "tool_use":
            return f"--- call {block['name']} ---\n{json.dumps(block['input'], ensure_ascii=False)}\n"
        case "tool_result":
            content = "".join(_block(part, tools) for part in blocks_of(block["content"]))
            kind = "ERROR from" if block.get("is_error") else "result of"
            return f"--- {kind} {tools[block['tool_use_id']]} ---\n{content}"
        case "thinking":
            return ""
    return f"[A block of type {block['type']}: see the request's JSON.]\n"
