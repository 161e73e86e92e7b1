import os
import shutil
from contextlib import suppress
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    """Neither a reader nor a crash finds the file half written."""
    with (draft := path.with_name(f".{path.name}.part")).open("wb") as file:
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
