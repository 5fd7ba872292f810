"""A user's name stays a name in every target's source, whatever it means there."""

import ast
import builtins
import keyword
import re
import subprocess
import symtable

import numpy as np
import pytest
from support import assert_close, normal
from support.kernels import define

import kopt
from kopt.targets import TARGETS
from kopt.tools.driver import main

pytestmark = pytest.mark.filterwarnings("ignore:there is no (GPU|Tenstorrent)")

_AWKWARD = """
    int lambda for float double char goto asm class new this main exp expf sqrtf y0 y1 j0 signgam
    NULL INFINITY NAN EOF stdin errno linux unix int64_t size_t _Bool __attribute__ None True
    __debug__ print len range min max abs np tl run out assert _ __ x_1 x1 x_stride0 i_len kopt_run
""".split()  # noqa: SIM905
_NO_IDENTIFIERS = ["é", "*/", "/*", '"""', "'", "a\nb", "??/", "\\", "%s{0}", "9", "\0", ""]
_TEMPLATE = """
func.func @{function}(%{x}: !graph.tensor<[{m}, {n}], f32> {{kopt.name = {text}}},
    %{w}: !graph.tensor<[{n}, {m}], f32>) -> !graph.tensor<[{m}], f32> {{
  %0 = graph.extent {m}
  %1 = arith.constant 9 : index
  %{is_short} = arith.cmpi slt, %0, %1 : index
  cf.assert %{is_short}, {text}
  %{product} = graph.contract %{x}[{i}, {k}], %{w}[{k}, {j}] -> [{i}, {j}]
  %{y} = graph.map %{product}[{i}, {j}] -> [{i}, {j}] (%{element}) {{
    %{bent} = math.exp %{element} : f32
    graph.yield %{bent}
  }}
  %{total} = graph.reduce add %{y}[{i}, {j}] -> [{i}]
  func.return %{total} : !graph.tensor<[{m}], f32>
}}"""
_ROLES = sorted(set(re.findall(r"{(\w+)}", _TEMPLATE)) - {"function", "text"})


def _program(names, text):
    quoted = '"' + "".join(f"\\{byte:02X}" for byte in text.encode()) + '"'
    return _TEMPLATE.format(function=quoted, text=quoted, **dict(zip(_ROLES, names, strict=True)))


def _programs(target):
    """Between them they have each awkward word, and each word of the target's own code."""
    plain = kopt.compile(_program(_ROLES, "plain"), target).source
    generated = re.split("#define KOPT_WORKER_BYTES|(?=\nPROGRAM = )", plain)[-1]
    code = re.sub(r'(?s)/\*.*?\*/|""".*?"""', "", generated.partition("// =====")[0])
    words = sorted({*_AWKWARD, *re.findall(r"(?<![.\w])[a-zA-Z]\w*", code)})
    # The C emitter's own names all have underscores, which it takes out of the user's.
    words = [word for word in words if target != "c" or word in _AWKWARD or word.isalnum()]
    count = -(-len(words) // len(_ROLES))
    for number in range(count):
        names = (words * 2)[number::count][: len(_ROLES)]
        text = [*_NO_IDENTIFIERS, *_AWKWARD][number]
        yield _program(names, text), text


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.sampled
def test_names_in_ir(target):
    if target == "triton":
        pytest.importorskip("triton")
    x, w = normal((3, 4), (4, 3))
    for program, text in _programs(target):
        kernel = kopt.compile(program, target)
        assert_close(kernel(x, w), np.exp(x @ w).sum(1))
        with pytest.raises(kopt.Error, match=f":7:3: {re.escape(text)}"):
            kernel(*normal((9, 4), (4, 9)))


_PYTHONS = [*keyword.kwlist, *(word for word in dir(builtins) if word.islower())]


@pytest.mark.parametrize("target", ["numpy", "triton"])
def test_pythons_words_give_valid_source(target):
    for first in range(0, len(_PYTHONS), len(_ROLES)):
        names = (_PYTHONS * 2)[first : first + len(_ROLES)]
        ast.parse(kopt.compile(_program(names, names[0]), target).source)


_CONTROL = """
func.func @control(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {{kopt.inout}}, {}) {{
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %2 = graph.extent n
  scf.for %3 = %0 to %2 step %1 {{
    graph.bind m = %3
    %4 = graph.view %x[%1 +: m]
    %5 = graph.view %y[%0 +: m]
    graph.store %4, %5
  }}
  func.return
}}"""


@pytest.mark.parametrize("target", ["numpy", "triton"])
def test_no_name_hides_one_of_pythons(target):
    def builtins_read(names):
        arguments = ", ".join(f"%{name}: !graph.tensor<[], f32>" for name in names)
        source = kopt.compile(_CONTROL.format(arguments), target).source
        scopes = symtable.symtable(source, "<source>", "exec").get_children()
        functions = (each for each in scopes if isinstance(each, symtable.Function))
        return [set(each.get_globals()).intersection(_PYTHONS) for each in functions]

    assert builtins_read(_PYTHONS) == builtins_read(["plain"])


def test_names_in_tensix_kernels_are_apart_from_those_of_cpp():
    """tt-metal's headers define macros of all kinds, but none that ends in one underscore."""
    names = [word for word in _AWKWARD if word.isalpha() and word.islower()][: len(_ROLES)]
    sources = (kopt.compile(_program(x, "*/\n"), "tenstorrent").source for x in (names, _ROLES))
    kernels = [text.partition("// ===== launcher.py")[0] for text in sources]
    assert "for_" in kernels[0]
    assert len({re.sub(r"\b[a-z]\w*_\b", "name", text) for text in kernels}) == 1


def test_names_in_a_header(tmp_path):
    texts = [*_NO_IDENTIFIERS, "int", "kopt"]
    for number, text in enumerate(texts):
        names = (_AWKWARD * 2)[number * 4 :][: len(_ROLES)]
        (path := tmp_path / f"{number}*.mlir").write_text(_program(names, text))
        assert main([str(path), "-t", "c", "-o", f"{tmp_path}/{number}/"]) == 0
    sources = list(tmp_path.glob("*/*.c"))
    assert len(sources) == len(texts)
    subprocess.run(["cc", "-fsyntax-only", "-Werror=comment", *sources], check=True)


@pytest.mark.parametrize("target", TARGETS)
def test_names_in_an_intent_kernel(target):
    kernel = define("""
        @intent.kernel
        def kernel(é: I.In[I.f32, ("é", "ue9")], int: I.f32, 结果: I.Out[I.f32, ("é", "ue9")]):
            for double in I.parallel(I.domain(0, é.shape[0])):
                λ = é[double, :] * int
                结果[double, :] = λ
    """)
    compiled, (x,) = kopt.compile(kernel, target), normal((2, 3))
    assert_close(compiled(x, 2.0), 2 * x)
    assert_close(kopt.compile(compiled.mlir, target)(x, 2.0), 2 * x)
    with pytest.raises(kopt.Error, match="结果 has size 3 on axis 0, but é is 2"):
        kopt.compile(compiled.mlir)(x, 2.0, out=x.T.copy())


@pytest.mark.parametrize("target", ["numpy", "triton", "tenstorrent"])
def test_scalars_named_after_what_converts_them(target):
    kernel = define("""
        @intent.kernel
        def kernel(float: I.f32, bool: I.bool, hasattr: I.index, y: I.InOut[I.f32, ("n",)]):
            if bool:
                y[0:hasattr] = y[0:hasattr] * float
    """)
    kopt.compile(kernel, target)(3.0, True, 2, y := np.ones(3, np.float32))
    assert y.tolist() == [3, 3, 1]
