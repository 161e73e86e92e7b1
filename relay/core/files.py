import os
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    """Neither a reader nor a crash finds the file half written."""
    with (draft := path.with_name(f".{path.name}.part")).open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
