"""What torch-mlir writes, against torch. Each named op, against the loops that MLIR gives it."""

import pickle
import random
import re

import numpy as np
import pytest
import torch
from exports import FOLDER, LAYOUTS, model, named, samples
from fuzz.generators.random_programs import mutate
from support import assert_close, normal

import kopt
from kopt.tools.driver import main

FILES = sorted(path.name for path in FOLDER.glob("*.mlir") if path.stem != "named")
MLP = FOLDER / "mlp.mlir"


def check(run, name):
    for count in (1, 3):
        x = samples(name, count)
        assert_close(run(x.numpy()), model(name)(x).detach().numpy())


@pytest.mark.parametrize("file", FILES)
@pytest.mark.sampled
def test_a_model_gives_what_torch_gives(target, file):
    check(kopt.compile(FOLDER / file), file.split(".")[0])


@pytest.mark.filterwarnings("ignore:there is no GPU")
@pytest.mark.parametrize("name", ["cnn", "unet", "block"])
@pytest.mark.slow
def test_on_triton(name):
    pytest.importorskip("triton")
    check(kopt.compile(FOLDER / f"{name}.mlir", "triton"), name)


def test_attention_over_merged_heads_is_one_kernel():
    assert kopt.compile(FOLDER / "attention.mlir", "c").plan(samples("attention", 3)).kernels == 1


@pytest.mark.slow
def test_the_weights_go_wherever_the_program_goes(tmp_path, capsys):
    kernel = kopt.compile(MLP, "numpy")
    assert main([str(MLP), "-p", "cse,canonicalize,linalg-to-graph,simplify"]) == 0
    lowered = capsys.readouterr().out
    for each in (
        pickle.loads(pickle.dumps(kernel)),
        *(kopt.compile(x, "numpy") for x in (kernel.mlir, lowered)),
    ):
        check(each, "mlp")
    check(lambda x: kopt.reference.evaluate(MLP, x), "mlp")
    np.save(source := tmp_path / "x.npy", x := samples("mlp", 3).numpy())
    assert main([str(MLP), "-t", "numpy", "--run", str(source), "-o", str(source)]) == 0
    out = np.empty((3, 3), np.float32)
    assert kernel(x, out) is out
    assert_close(np.load(source), out)
    assert "kernel" in str(kernel.explain(x))
    with pytest.raises(kopt.Error, match="takes 1 input, got 3"):
        kernel(x, x, x)


@pytest.mark.slow
def test_gradients_reach_the_input():
    kernel, x = kopt.compile(MLP, "numpy"), samples("mlp", 3).requires_grad_()
    (expected,) = torch.autograd.grad(model("mlp")(x).sum(), x)
    kernel(x).sum().backward()
    assert_close(x.grad.numpy(), expected.numpy())
    _, pullback = kernel.vjp(x.detach().numpy())
    assert_close(pullback(np.ones((3, 3), np.float32)), (expected.numpy(),))


@pytest.mark.slow
def test_an_assertion_in_a_body_fails_with_its_own_words():
    kernel = kopt.compile(FOLDER / "block.mlir", "numpy")
    with pytest.raises(kopt.Error, match=r"(?s)index must be smaller than dim size.*cf\.assert"):
        kernel(np.full((2, 5), 11))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (r"(?s)\{-#.*", "", "the file does not hold the elements of torch_tensor"),
        (r'(3_torch.float32: "0x\w+)\w\w"', r'\1"', "takes 12 bytes, not 11"),
        (r'3_torch.float32: "0x', '3_torch.float32: "0xG', "two hex digits"),
        (r"#-\}", "", "expected '#-}'"),
    ],
)
def test_damaged_weights_are_refused(old, new, cause):
    with pytest.raises(kopt.Error, match=rf"^<mlir>:\d+:\d+: .*{cause}"):
        kopt.compile(re.sub(old, new, MLP.read_text()))


@pytest.mark.slow
def test_weights_do_not_count_towards_the_length_of_a_program():
    weights = np.arange(2**21 + 1, dtype=np.float32)
    kind = f"tensor<{weights.size}xf32>"
    text = f"""func.func @f() -> {kind} {{
      %w = arith.constant dense<"0x{weights.tobytes().hex()}"> : {kind}
      return %w : {kind}
    }}"""
    assert np.array_equal(kopt.compile(text, "numpy")(), weights)


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.sampled
def test_a_named_op_means_what_mlir_expands_it_to(name):
    parts = (FOLDER / "named.mlir").read_text().split("// -----")
    (loops,) = (part for part in parts if f"@{name}(" in part)
    text, shapes = named(name)
    inputs = normal(*map(tuple, shapes))
    if name.endswith("unsigned"):
        inputs = [(30 * x).astype(np.int8) for x in inputs]
    printed = kopt.compile(text).mlir
    assert "linalg.generic" in loops and name in printed
    assert_close(kopt.compile(printed, "numpy")(*inputs), kopt.reference.evaluate(loops, *inputs))


@pytest.mark.slow
def test_a_mutated_model_compiles_or_is_refused():
    rng, refused = random.Random(0), 0
    texts = [(FOLDER / file).read_text() for file in FILES if "block" not in file] * 10
    for text in texts:
        try:
            _ = kopt.compile(mutate(text, rng), "numpy").source
        except kopt.Error:
            refused += 1
    assert 0 < refused < len(texts)
