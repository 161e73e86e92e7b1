"""Git's latest answers. Starting git costs more than most questions do, and reports ask about the same few commits."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable

MOST_ANSWERS, ANSWER_BYTES = 256, 32_000


class Answers:
    """Any thread may ask. Failures and empty answers are not kept, since a fetch may bring what was missing."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, bytes] = OrderedDict()
        self._lock = threading.Lock()

    def to(self, question: Hashable, ask: Callable[[], bytes]) -> bytes:
        with self._lock:
            if question in self._kept:
                self._kept.move_to_end(question)
                return self._kept[question]
        answer = ask()
        if 0 < len(answer) <= ANSWER_BYTES:
            with self._lock:
                self._kept[question] = answer
                if len(self._kept) > MOST_ANSWERS:
                    self._kept.popitem(last=False)
        return answer
