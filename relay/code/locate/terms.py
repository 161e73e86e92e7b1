"""The terms that files are indexed by and reports are searched with.

Run as a script, it turns the output of `git cat-file --batch` into JSON. Indexing does that in other processes, where
it cannot hold up the server's event loop, so this file imports nothing of Relay's.
"""

import gc
import json
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache

# A plain term is a word. The other kinds start with a mark that no word has.
DEFINES, SAYS, QUOTES = "=", '"', "'"

MINIFIED_LINE_CHARS = 300

IDENTIFIER = re.compile(r"[^\W\d]\w{1,80}(?:-[^\W\d]\w{0,40}){0,8}")
_PART = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_SUFFIX = re.compile(
    r"(?<=...)(?:(?:(?<=([bgmnpt]))\1)?(?:ings?|ed|ers?)|(?:er|or)(?:ings?|ed|ies|y)|at(?:ions?|es?|ed|ing|ors?)"
    r"|ions?|ies|ied|ors?|es|e|y|(?<!s)(?<!http)s)$"
)
_BREAKS = bytes(byte if byte > 127 or chr(byte).isalnum() or byte in b"_-" else 32 for byte in range(256))
_WORD = re.compile(r"[^\W\d_]+")
_STRING = re.compile(r""""([^"\n]{0,300})"|'([^'\n]{0,300})'|`([^`\n]{0,300})`""")
_DEFINITION = re.compile(
    r"""\n[ \t]{0,16}+(?:
      # After a keyword, unless prose follows.
        (?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|internal|static|final|abstract|async|unsafe
            |data|sealed|open|override|suspend|case|typedef|local|const)[ ]){0,4}
        (?:defp?|defmodule|class|func|function\*?|fn|fun|sub|struct|enum|trait|interface|type|module|object|record
            |protocol|message|rpc|service|macro_rules!|\#define)
        [ ](?:\([^)\n]{0,80}\)[ ])?(?:\w+(?:\.|::))*(\w++)(?![ ][a-z]+[ ][a-z]+[ ][a-z])
      # A function given a name.
      | (?:(?:export|public|private|protected|readonly|const|let|var|static)[ ]){0,3}(?:\w++\.){0,3}(\w++)
        [ ]?[=:][ ]?(?:async[ ])?(?:function\b|(?:\([^)\n]{0,200}\)|\w++)(?::[^=\n]{1,80})?[ ]=>)
      # A top-level constant or setting.
      | (?<=\n)(?:(?:export|pub)[ ])?(?:(?:const|let|var|static)[ ])?(\w++)(?::[^=\n]{1,80})?[ ]=[ ]
      # A method in a language with braces.
      | (?:public|private|protected|async(?![ ](?:with|for)\b))[ ](?:[\w<>\[\],?.]{1,60}+[ ]){0,6}(\w++)\(
      | (?!(?:if|for|while|switch|catch|return|else|new|await|throw|match|with|using|func|go|defer)\b)
        (?:[\w<>\[\],?*&:]{1,60}+[ ]){0,6}\*?(?:\w++::)?(\w++)\([^()\n;]{0,300}+\)[^(){};=\n]{0,80}+\s{0,20}\{\r?$
    )""",
    re.VERBOSE | re.MULTILINE,
)
_IMPORT = re.compile(
    r"""\n[ \t]{0,16}+(?:
        from[ ]([\w.]+)[ ]import\b
      | (?:import|(?:pub[ ])?use)[ ](?:static[ ])?([\w.:\\]+)(?:[;{]|\r?$|[ ]as)
      | (?:(?:import|export|\})[^\n]{0,200}[ ]from[ ]|\}[ ]from[ ]|(?:const|let|var)[^=\n]{1,200}=[ ]require\(
            |require(?:_relative)?[ ]|\#include[ ])['"]([\w@./-]+)['"]
    )""",
    re.VERBOSE | re.MULTILINE,
)


@lru_cache(maxsize=20_000)
def words_of(identifier: str) -> tuple[str, ...]:
    """The stems of an identifier's parts, then the whole: retryCount and retry_count give the same terms."""
    parts = [part.lower() for part in _PART.findall(identifier)]
    stems = [_stem(part) for part in parts if len(part) > 1]
    return (*stems, "".join(parts)) if len(parts) > 1 else tuple(stems)


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    suffix = _SUFFIX.search(word, len(word) - 6)
    return word[: suffix.start()] if suffix else word


def parts_of(identifier: str) -> list[str]:
    return _PART.findall(identifier)


def words(text: str) -> Counter[str]:
    """Splitting bytes is several times faster than a pattern, which then sees each distinct token once."""
    counts: dict[str, int] = {}
    for token, count in Counter(text.encode(errors="replace").translate(_BREAKS).split()).items():
        for word in _words_in(token):
            counts[word] = counts.get(word, 0) + count
    return Counter(counts)


words_of_line = lru_cache(maxsize=20_000)(words)  # For paths and messages, which come up again and again.


@lru_cache(maxsize=50_000)
def _words_in(token: bytes) -> tuple[str, ...]:
    if token.isalpha() and token.islower() and 1 < len(token) < 80:  # Most are.
        return (_stem(token.decode()),)
    return tuple(word for identifier in IDENTIFIER.findall(token.decode()) for word in words_of(identifier))


def symbol(name: str) -> str:
    return DEFINES + name.strip("_")


def quoted(string: str) -> str:
    """A whole string with no spaces: an option, setting, route, metric or error code."""
    return QUOTES + string.strip("-/:.")


def phrases(text: str) -> list[str]:
    """Runs of three words. They let a message match the string that made it, whatever values were filled in."""
    run = _WORD.findall(text.lower())
    return [f"{SAYS}{a} {b} {c}" for a, b, c in zip(run, run[1:], run[2:], strict=False)]


def definitions(text: str) -> Iterator[tuple[int, str]]:
    """Each name that the text defines, after the number of its line."""
    text, line, position = f"\n{text}", 0, 0
    for found in _DEFINITION.finditer(text):
        line += text.count("\n", position, found.start() + 1)
        position = found.start() + 1
        yield line, found[found.lastindex or 0]


def marked_terms(text: str) -> list[str]:
    found = [symbol(name) for name in map("".join, _DEFINITION.findall(f"\n{text}"))]
    for string in set(map("".join, _STRING.findall(text))):
        if " " in string and string.isprintable():
            found += phrases(string)
        elif 3 < len(string) < 80 and string.isprintable():
            found.append(quoted(string))
    return found


def extract(batch: bytes, first_id: int) -> tuple[dict[str, tuple[int, int, str]], dict[str, str]]:
    """Each blob's id, length and imports, and for each term "id,count,id,count…"."""
    blobs, postings = {}, defaultdict(list)
    for number, (blob, content) in enumerate(unpack(batch), first_id):
        left_out = b"\0" in content[:8000] or len(content) > 2000 + MINIFIED_LINE_CHARS * content.count(b"\n")
        text = "" if left_out else content.decode("utf-8-sig", errors="replace")
        counts, once = words(text), f"{number},1"
        blobs[blob] = number, counts.total(), " ".join(map("".join, _IMPORT.findall(f"\n{text}")))
        for word, count in counts.items():
            postings[word].append(once if count == 1 else f"{number},{count}")
        for term in set(marked_terms(text)):
            postings[term].append(once)
    return blobs, {term: ",".join(postings[term]) for term in sorted(postings)}


def unpack(batch: bytes) -> Iterator[tuple[str, bytes]]:
    position = 0
    while position < len(batch):
        start = batch.index(b"\n", position) + 1
        blob, _, size = batch[position:start].split()
        position = start + int(size) + 1
        yield blob.decode(), batch[start : position - 1]


if __name__ == "__main__":
    os.nice(5)
    gc.disable()  # Many small objects and no cycles, in a process that lives for a moment.
    for part in extract(sys.stdin.buffer.read(), int(sys.argv[1])):
        sys.stdout.buffer.write(f"{json.dumps(part, ensure_ascii=False)}\n".encode())
