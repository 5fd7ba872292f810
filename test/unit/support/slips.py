"""Text as a careless hand would edit it, and the IR of every stage to edit.

`python -m support.slips FIRST LAST`, in test/unit, prints each new kind of crash at those seeds.
"""

import random
import re
import signal
import subprocess
import sys
import traceback
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path

import kopt
from kopt.compiling.lowering import lower
from kopt.compiling.options import Options
from kopt.dialects.text import parse_module, print_module
from kopt.dialects.verify import verify_module
from kopt.passes.pipelines import PASSES, run_passes
from kopt.targets import TARGETS

EMITTERS = ("numpy", "c", "triton", "tenstorrent")
LOCATED = re.compile(r"^<\w+>:\d+:\d+: ")
_TESTS = Path(__file__).parents[2]
_TOKEN = re.compile(r"%\w+|[\w.]+|\s+|.")
_NUMBERS = ("0", "1", "2", "3", "7", "-1", "4096", "99999999999", str(2**48), str(2**64))
_ELEMENTS = ("f16", "bf16", "f32", "f64", "i1", "i8", "i32", "i64", "index")
_ODD = ("", "\0", "é", "*/", '"', "%", "{", "}", "[]", "?", "1e999", "\\", "lanes", "kernel")


def _move_line(text, rng):
    lines = text.splitlines(keepends=True)
    source = rng.randrange(len(lines))
    destination = max(0, source + rng.randint(-4, 4))
    line = lines[source] if rng.random() < 0.3 else lines.pop(source)
    return "".join(lines[:destination] + [line] * (rng.random() < 0.6) + lines[destination:])


def _kind(token):
    return token[0] == "%", token[0].isdigit(), token[0].isalpha(), "." in token, len(token) < 3


def _replace_token(text, rng):
    tokens = _TOKEN.findall(text)
    words = [n for n, token in enumerate(tokens) if re.match(r"[%\w]", token)]
    at = rng.choice(words or [0])
    old, nearby = tokens[at], tokens[max(0, at - 150) : at + 50]
    if old in _ELEMENTS:
        new = rng.choice(_ELEMENTS)
    elif old.isdigit() or (len(old) < 3 and rng.random() < 0.3):
        new = rng.choice(_NUMBERS)
    else:
        new = rng.choice([token for token in nearby if _kind(token) == _kind(old)])
    tokens[at] = new
    if old[0] != "%" and rng.random() < 0.4:
        tokens = [new if token == old else token for token in tokens]
    return "".join(tokens)


def _edit_list(text, rng):
    """An item between brackets is lost, repeated or moved."""
    lists = list(re.finditer(r"(?<=[\[(])[^\[\]()\n]+(?=[\])])", text))
    if not lists:
        return text
    found = rng.choice(lists)
    items = found[0].split(", ")
    item = rng.choice(items) if rng.random() < 0.3 else items.pop(rng.randrange(len(items)))
    if rng.random() < 0.6:
        items.insert(rng.randint(0, len(items)), item)
    return text[: found.start()] + ", ".join(items) + text[found.end() :]


def _reschedule(text, rng):
    places = list(re.finditer(r"-> \[([\w, ]*)\]( schedule<[^>]*>)?", text))
    if not places:
        return text
    found = rng.choice(places)
    line = text[text.rfind("\n", 0, found.start()) : found.end()]
    indices = re.findall(r"\w+", "".join(re.findall(r"\[[^\]]*\]", line))) or ["i"]

    def loops(word, pool):
        chosen = rng.sample(pool, rng.randint(0, len(pool)))
        sized = (each + rng.choice(("", ":1", ":3", ":64", ":100000")) for each in chosen)
        return f" {word}({', '.join(sized)})" * (rng.random() < 0.5)

    place = rng.choice(("", "kernel", "kernel", "fused", "staged"))
    grid = loops("grid", re.findall(r"\w+", found[1])) * (place == "kernel")
    lanes = f" lanes({rng.choice(indices)})" * (rng.random() < 0.2)
    schedule = f"-> [{found[1]}] schedule<{place}{grid}{loops('loops', indices)}{lanes}>"
    return text[: found.start()] + schedule + text[found.end() :]


def _garble(text, rng):
    at = rng.randint(0, len(text))
    return text[:at] + rng.choice(_ODD) + text[at + rng.choice((0, 1, 1, 5, len(text))) :]


def mutate(text, rng):
    """IR with a slip in it."""
    edits = (_move_line, _replace_token, _edit_list, _reschedule, _garble)
    return rng.choices(edits, (3, 8, 3, 2, 1))[0](text, rng)


def mistype(text, alphabet, rng):
    """A short string with a few characters lost, added or replaced."""
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(text))
        typed = rng.choice([*alphabet, *text, *_ODD[:4], *[""] * 9])
        text = text[:at] + typed + text[at + rng.randint(0, 1) :]
    return text


def _checked(text):
    verify_module(module := parse_module(text, "<mlir>"))
    return module


@cache
def _written():
    """The programs of the other tests, in all dialects."""
    files = [*(_TESTS / "lit/passes").glob("*.mlir"), *(_TESTS / "lit/targets").glob("*.mlir")]
    files += [path for path in (_TESTS / "lit/dialects").glob("*.mlir") if "-in" not in path.name]
    files += (*(_TESTS / "unit/passes/linalg").glob("*.mlir"), *(_TESTS / "lit/tt").glob("*.mlir"))
    texts = (path.read_text(encoding="utf-8") for path in sorted(files))
    parts = (part for text in texts for part in re.split(r"(?m)^// -----.*$", text))
    return [re.sub(r"(?m)^\s*//.*\n", "", part) for part in parts if "func.func" in part]


def _stages(rng):
    """One function as it was written, and as it is printed after each pass that changes it."""
    module = _checked(text := rng.choice(_written()))
    functions = list(module.ops)
    for function in rng.sample(functions, len(functions) - 1):
        function.detach()
    printed = [*[text] * (len(functions) == 1), print_module(module)]
    passes = TARGETS[rng.choice(EMITTERS)]().passes(None, rng.choice(("sequential", "parallel")))
    run_passes(module, passes, lambda *_: printed.append(print_module(module)))
    return list(dict.fromkeys(printed))


def edits_of(seed, count):
    """Edited IR, each with its pipeline. The last is whole, but meets passes out of their order."""
    rng = random.Random(seed)
    stages = None
    while not stages:
        with suppress(kopt.Error):
            stages = _stages(rng)
    for _ in range(count):
        text = stage = rng.choice(stages)
        while text == stage or rng.random() < 0.2:
            text = mutate(text, rng) or " "
        form = rng.choice(("sequential", "sequential", "parallel"))
        yield text, rng.choice(EMITTERS), form
    yield rng.choice(stages), rng.choice(EMITTERS), None, *rng.sample(sorted(PASSES), 2)


def compiles(text, target, form, *first):
    """Whether IR gives source. A refusal must point at the text, and nothing else may be raised."""
    passes = tuple(PASSES[name]() for name in first)
    options = Options(TARGETS[target](), None, form, passes, lambda _, done: verify_module(done))
    try:
        source = lower(_checked(text), options).source
    except kopt.Error as error:
        assert LOCATED.match(str(error)), error
        return False
    if target == "c":
        command = ["cc", "-fsyntax-only", "-fopenmp", "-w", "-xc", "-"]
        built = subprocess.run(command, input=source.text, text=True, capture_output=True)
        assert not built.returncode, built.stderr
    else:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            compile(source.files.get("launcher.py", source.text), "<source>", "exec")
    return True


def _give_up(*_):
    raise TimeoutError


def _search(first, last):
    signal.signal(signal.SIGVTALRM, _give_up)
    seen, outcomes = set(), []
    for seed in range(first, last):
        for text, *pipeline in edits_of(seed, 12):
            try:
                signal.setitimer(signal.ITIMER_VIRTUAL, 10)
                outcomes.append(compiles(text, *pipeline))
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)
                own = [(f.filename, f.lineno) for f in frames if "site-packages" not in f.filename]
                if (kind := (type(error), own[-1], str(error)[:20])) not in seen:
                    seen.add(kind)
                    trace = traceback.format_exc(limit=-5)
                    print(f"// ----- seed {seed}, {pipeline}\n{text}\n{trace}", flush=True)
    print(f"{sum(outcomes)} compiled, {outcomes.count(False)} were refused")
    return bool(seen)


if __name__ == "__main__":
    sys.exit(_search(*map(int, sys.argv[1:])))
