"""The inner loops of the product micro-kernels, on processors that the tests cannot run on."""

import re
import subprocess
from typing import NamedTuple

import pytest
from support.assembly import assembly, builds, function_in, require

from kopt.targets.c.support import support_for

MULTIPLY_ADD = re.compile(r"vfmadd\d+p[sd]|[vt]dpbf16ps|fmla")
BRANCH = re.compile(r"(?:j\w+|b\.?\w{0,2}|[ct]bn?z)\s(?:.*\s)?(\.L\w+)$")
VECTOR = re.compile(r"%[xyzt]mm\d+|\b[vqds]\d+\b")
MEMORY = re.compile(r"[(]|\[(?:x\d|sp)")


class Block(NamedTuple):
    """The sums that a micro-kernel holds in registers. Each step loads each factor once."""

    rows: int
    vectors: int
    slack: float
    """How many times the cycles of its multiply-adds alone the loop may take."""


class Model(NamedTuple):
    """What llvm-mca calls a processor, and a multiply-add of its widest registers."""

    options: tuple[str, ...]
    multiply_add: str


def _x86(name, register):
    return Model((f"-mcpu={name}",), f"vfmadd231ps %{register}0, %{register}1, %{register}2")


MODELS = {
    "haswell": _x86("haswell", "ymm"),
    "zen3": _x86("znver3", "ymm"),
    "skylake-x": _x86("skylake-avx512", "zmm"),
    "sapphire-rapids": _x86("sapphirerapids", "zmm"),
    "neoverse": Model(("-mtriple=aarch64", "-mcpu=neoverse-n1"), "fmla v0.4s, v1.4s, v2.4s"),
}
"""LLVM 14 has no model of Zen 4, so its cycles go unchecked."""
ITERATIONS = 200


def blocks(processor):
    """The products of a few rows are bound by memory, so their loops may take longer."""
    vectors = 2 if processor in ("haswell", "zen3") else 4
    dots = ["f32", "f64", *["pairs"] * (processor in ("zen4", "sapphire-rapids"))]
    # Haswell issues 4 instructions a cycle, and clang spends one on each row's address.
    slack = 1.35 if processor == "haswell" else 1.2
    packed = (12, 2) if vectors == 4 and processor != "neoverse" else (6, vectors)
    streamed = [f"{way}_{x}" for way in ("across", "along") for x in ("f32", "f64", "f16", "bf16")]
    return {
        **{f"kopt_dot_{element}": Block(6, vectors, slack) for element in dots},
        **{f"kopt_listed_{element}": Block(6, vectors, slack + 0.1) for element in dots[:2]},
        **{f"kopt_strips_{element}": Block(*packed, slack) for element in dots[:2]},
        **{f"kopt_{name}": Block(4, vectors, 2) for name in streamed},
    }


def source_of(names):
    """Its address keeps each routine whole, and its arguments unknown."""
    uses = f"void *routines[] = {{{', '.join(names)}}};"
    return support_for(uses) + uses


def multiply_adds(loop):
    return len(list(filter(MULTIPLY_ADD.match, loop)))


def hottest_loop(code):
    """The innermost loop whose multiply-adds use the most registers.

    A loop over leftover columns may be unrolled further than a whole block's, but it uses few.
    """
    lines = [re.split(r"//|#\s|^#", line.strip())[0] for line in code.splitlines()]
    lines = [part.strip() for line in lines for part in line.split(";") if part]
    labels = {line[:-1]: n for n, line in enumerate(lines) if line.endswith(":")}
    jumps = [(labels.get(m[1], n), n) for n, x in enumerate(lines) if (m := BRANCH.match(x))]
    loops = [(start, end) for start, end in jumps if start < end]
    innermost = [
        [line for line in lines[start : end + 1] if not line.startswith(".")]
        for start, end in loops
        if not any(start <= other < end for _, other in loops)
    ]

    def heat(loop):
        registers = VECTOR.findall(" ".join(filter(MULTIPLY_ADD.match, loop)))
        return len(set(registers)), multiply_adds(loop)

    return max(innermost, key=heat, default=[])


def cycles(model, instructions):
    """For one run through them, and the least that the execution units allow."""
    command = ["llvm-mca", *model.options, f"-iterations={ITERATIONS}"]
    report = subprocess.run(
        command, input="\n".join(instructions), stdout=subprocess.PIPE, text=True, check=True
    ).stdout
    total, least = (re.search(rf"{x}: +(\S+)", report)[1] for x in ("Cycles", "RThroughput"))
    return int(total) / ITERATIONS, float(least)


def faults_of_memory(loop, block, stack):
    steps, rest = divmod(multiply_adds(loop), block.rows * block.vectors)
    if rest or not steps:
        return [f"{multiply_adds(loop)} multiply-adds are no whole block"]
    accesses = [line for line in loop if VECTOR.search(line) and MEMORY.search(line)]
    count = sum(2 if line.startswith(("ldp", "stp")) else 1 for line in accesses)
    most, spills = steps * (block.rows + block.vectors), list(filter(stack.search, accesses))
    return [f"spills: {spills}"] * bool(spills) + [f"{count} loads for {most}"] * (count > most)


def stack_of(code):
    """%rbp is any register, unless it holds the frame."""
    has_frame = re.search(r"movq\s+%rsp, %rbp", code)
    return re.compile(r"\(%rsp|\[sp" + r"|\(%rbp" * bool(has_frame))


def faults(compiler, processor, names, edit=str):
    require("llvm-mca")
    text, found = assembly(compiler, processor, edit(source_of(names))), {}
    for name in names:
        code, block = function_in(text, name), blocks(processor)[name]
        loop = hottest_loop(code)
        found[name] = faults_of_memory(loop, block, stack_of(code))
        if not found[name] and (model := MODELS.get(processor)):
            bound = multiply_adds(loop) * cycles(model, [model.multiply_add])[1]
            ratio = cycles(model, loop)[0] / bound
            found[name] = [f"{ratio:.2f} times the bound"] * (ratio > block.slack)
    return {name: each for name, each in found.items() if each}


@builds(quick=[("gcc", "zen3")])
@pytest.mark.slow
def test_micro_kernels_keep_their_sums_in_registers(compiler, processor):
    assert faults(compiler, processor, list(blocks(processor))) == {}


@pytest.mark.slow
def test_amx_loads_each_tile_once():
    """clang scatters this loop's branches, so that `hottest_loop` cannot follow it."""
    text = assembly("gcc", "sapphire-rapids", source_of(["kopt_pairs_bf16", "kopt_dot_tiles"]))
    code = function_in(text, "kopt_dot_tiles")
    assert faults_of_memory(hottest_loop(code), Block(2, 2, 1), stack_of(code)) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("processor", "old", "new", "fault"),
    [
        ("zen3", '"v"(a), "v"(b));', '"v"(a), "m"(b));', "loads for"),
        ("haswell", "#define KOPT_BLOCK 2", "#define KOPT_BLOCK 4", "spills"),
        ("haswell", "%2, %1, %0", "%2, %1, %0; vsqrtps %0, %0", "bound"),
    ],
)
def test_a_worse_loop_is_noticed(processor, old, new, fault):
    found = faults("gcc", processor, ["kopt_dot_f32"], lambda source: source.replace(old, new))
    assert fault in str(found)
