"""`Kernel.explain` and `kopt --explain`: the counts, the reasons and the page."""

import html
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from fuzz.generators.random_kernels import RandomKernel, arguments
from fuzz.generators.random_programs import RandomProgram
from support import ATTENTION, MATMUL, NAIVE, SCORES, normal
from support.kernels import define

import kopt
from kopt import Component as i
from kopt import I
from kopt.targets import TARGETS
from kopt.tools.driver import main

QKV = normal((70, 8), (300, 8), (300, 6))


def kernels_of(explanation):
    return explanation.text.split("\nkernel ")[1:]


def test_a_product_is_counted_exactly():
    m, k, n = 400, 300, 270
    explanation = kopt.compile(MATMUL, "c").explain(*normal((m, k), (k, n)))
    rows, columns = map(int, re.findall(r"by (\d+)", re.search("grid.*", explanation.text)[0]))
    assert explanation.flops == 2 * m * k * n
    assert explanation.bytes_stored == 4 * m * n
    assert explanation.bytes_loaded == 4 * k * (m * -(-n // columns) + n * -(-m // rows))


def test_types_decide_the_bytes(target):
    explanation = kopt.compile(i("ij+ij~ij")).explain(*normal(*[(3, 1500)] * 2, dtype=np.float16))
    counts = explanation.flops, explanation.bytes_loaded, explanation.bytes_stored
    assert counts == (4500, 4 * 4500, 2 * 4500)


def test_without_inputs_the_counts_are_formulas():
    explanation = kopt.compile(MATMUL, "c").explain()
    assert explanation.flops is explanation.scratch_bytes is None
    assert "flops    2·ni·nj·nk\n" in explanation.text


@pytest.mark.parametrize("name", TARGETS)
def test_attention_on_every_target(name):
    kernel = kopt.compile(ATTENTION, name)
    explanation, plan = kernel.explain(*QKV), kernel.plan(*QKV)
    assert (explanation.kernels, explanation.scratch_bytes) == (1, plan.scratch_bytes)
    assert explanation.text.count("graph.contract") == 2
    assert 1 < explanation.flops / (2 * 70 * 300 * (8 + 6)) < 1.5
    page = kernel.explain().html
    assert html.escape(kernel.source) in page
    for each in TARGETS[name]().final_passes():
        assert f"<b>{each.name}</b>" in page


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        (MATMUL >> MATMUL, "is stored: its reader loops over an axis that it lacks"),
        (SCORES >> (I & "+ij~j") >> "ij/j~ij", "is stored: fusing would compute its reduction 2"),
        (NAIVE, "is stored: a written schedule"),
        (I, "it copies a result"),
    ],
)
def test_each_boundary_has_its_reason(program, reason):
    assert reason in kernels_of(kopt.compile(program, "c").explain())[0]


THREE_FACTORS = i("ik*kj~ijk") >> "ijk*k~ijk" >> "+ijk~ij"
LOOPING_COMBINE = """
    @intent.fn
    def twice(a, b):
        for _ in range(2):
            a = I.maximum(a, b)
        return a

    @intent.kernel
    def kernel(x: I.In[I.f32, ("M", "N")], y: I.Out[I.f32, ("M",)]):
        y[:] = I.reduce(x[:, :], axis=1, identity=0.0, combine=twice)
"""


@pytest.mark.parametrize(
    ("program", "name", "cause"),
    [
        ((I & "+ij~i") >> "ij-i~ij" >> ">ij~i", "c", "no rule lets it share the pass"),
        (SCORES >> (I & "+ij~j") >> "ij/j~ij" >> "+ij~i", "c", "these pairs are too many to store"),
        (THREE_FACTORS, "triton", "its factors cannot be regrouped"),
        (LOOPING_COMBINE, "c", "this fold is not tiled"),
        (THREE_FACTORS, "c", None),
        (ATTENTION, "c", None),
    ],
    ids=["pass", "pairs", "factors", "fold", "regrouped", "attention"],
)
def test_each_slower_form_is_named(program, name, cause):
    kernel = kopt.compile(define(program) if isinstance(program, str) else program, name)
    lines = re.findall("slower +(.*)", kernel.explain().text)
    assert any(line.startswith(cause) for line in lines) if cause else not lines


def test_a_small_product_is_stored_for_a_reader_with_no_grid():
    a = np.zeros((64, 4096), np.float32)
    explanation = kopt.compile(MATMUL >> "+ij~.", "c").explain(a, a.T)
    assert "is stored: its reader has no grid" in explanation.text


def test_ops_are_listed_under_their_own_kernel():
    first, second = kernels_of(kopt.compile(i("^ik~ik") >> MATMUL >> MATMUL >> "$ij~ij").explain())
    assert "math.exp" in first and "math.log" not in first
    assert "math.log" in second and "math.exp" not in second


def test_loops_and_overlaps_of_an_intent_kernel():
    kernel = define("""
        @intent.kernel
        def kernel(x: I.In[I.f32, ("N",)], y: I.InOut[I.f32, ("N",)]):
            for _ in range(5):
                y[:] = y[:] + x[:]
    """)
    compiled, memory = kopt.compile(kernel, "c"), np.ones(11, np.float32)
    apart = compiled.explain(np.ones(10, np.float32), memory[1:])
    assert (apart.kernels, apart.flops, apart.bytes_stored) == (1, 50, 200)
    assert "overwritten before its last use" in compiled.explain(memory[:-1], memory[1:]).text
    assert (memory == 1).all()


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.sampled
def test_every_kernel_of_a_random_program_is_accounted_for(seed):
    program = RandomProgram(seed, is_scheduled=seed % 2)
    calls = (program.text, program.inputs()), (RandomKernel(seed).kernel, arguments(7, "apart"))
    for source, inputs in calls:
        kernel = kopt.compile(source, "c")
        parts = kernels_of(kernel.explain(*inputs))
        assert len(parts) == kernel.plan(*inputs).kernels
        assert all("boundary" in part for part in parts)


HOSTILE = kopt.compile(MATMUL).mlir.replace("@main", '@"</title></pre><script>alert(1)</script>"')


def test_users_text_stays_text():
    explanation = kopt.compile(HOSTILE).explain()
    assert "<script" not in explanation.html and "&lt;script&gt;" in explanation.html
    frame = re.fullmatch(r'<iframe [^<>]*srcdoc="([^"]*)"></iframe>', explanation._repr_html_())
    assert html.unescape(frame[1]) == explanation.html
    assert not re.search(r"(src|href)=|url\(|@import", explanation.html)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.slow
def test_a_browser_reads_the_page(tmp_path):
    kopt.compile(HOSTILE).explain().save(tmp_path / "page.html")
    quiet = "background-networking component-update sync gpu quic".split()  # noqa: SIM905
    command = ["chromium", "--headless", "--no-first-run", *(f"--disable-{x}" for x in quiet)]
    command += ["--no-sandbox"] * (os.geteuid() == 0) + [f"--user-data-dir={tmp_path / 'profile'}"]
    command += ["--dump-dom", (tmp_path / "page.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    assert "<script" not in dom and "alert(1)&lt;/script&gt; on c: 1 kernel</h1>" in dom
    assert '<span class="added">+' in dom and "kopt_run" in dom


def test_the_driver_explains(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "product.mlir").write_text(kopt.compile(MATMUL).mlir)
    np.save("a.npy", np.ones((5, 5), np.float32))
    assert main(["--explain", "product.mlir", "--run", "a.npy", "a.npy"]) == 0
    assert "flops    250\n" in capsys.readouterr().out
    assert main(["product.mlir", "--explain", "-t", "numpy", "-o", "page.html"]) == 0
    assert "on numpy: 1 kernel</h1>" in (tmp_path / "page.html").read_text("utf-8")
    assert main(["product.mlir", "--explain", "-o", "absent/page.html"]) == 1
    assert "cannot write absent/page.html" in capsys.readouterr().err
