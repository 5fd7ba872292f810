"""Runs the samples of torch's `op_db` through the back end: `python op_samples.py --help`."""

import argparse
import warnings
from collections import Counter
from itertools import islice

import torch
from torch._functorch.aot_autograd import aot_function, make_boxed_func
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils import _pytree as pytree

import kopt
from kopt.dynamo import compiler_options
from kopt.dynamo.aten import TABLE, decompositions

UNSET = "empty", "new_empty", "resize"
"""Their elements are whatever the memory held."""
STRUCTURE = "as_strided", "to_sparse", "sparse.", "jiterator"
"""They read outside their inputs, or do not take dense tensors on a CPU."""


def core_share():
    """Of the ops that torch tags as core, those in the table or decomposed, and the others."""
    names = torch._C._dispatch_get_all_op_names()
    parts = [name[6:].partition(".") for name in names if name.startswith("aten::")]
    ops = [getattr(getattr(torch.ops.aten, a), b or "default") for a, _, b in parts]
    core = [op for op in ops if torch.Tag.core in op.tags]
    lacking = sorted(str(op) for op in core if op not in TABLE and op not in decompositions())
    return len(core) - len(lacking), lacking


def _through(options, op, sample):
    leaves, tree = pytree.tree_flatten((sample.input, sample.args, sample.kwargs))

    def function(*tensors):
        given = iter(tensors)
        filled = [next(given) if isinstance(x, torch.Tensor) else x for x in leaves]
        first, others, keywords = pytree.tree_unflatten(filled, tree)
        return op(first, *others, **keywords)

    torch.manual_seed(0)
    run = function if options is None else aot_function(function, **options)
    tensors = [x for x in leaves if isinstance(x, torch.Tensor)]
    results = run(*[x.clone() for x in tensors])
    outputs = [x for x in pytree.tree_leaves(results) if getattr(x, "requires_grad", False)]
    if not outputs:
        return results
    torch.manual_seed(0)
    seeds = [torch.randn(x.shape, dtype=x.dtype) for x in outputs]
    inputs = [x for x in tensors if x.requires_grad]
    return results, torch.autograd.grad(outputs, inputs, seeds, materialize_grads=True)


def _is_close(found, expected):
    try:
        torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4, equal_nan=True)
    except AssertionError:
        return False
    return True


def outcome(op, sample):
    """A sample is torch's affair if its own tracing or decompositions fail on it."""
    in_torch = compiler_options({}) | {"fw_compiler": lambda module, _: make_boxed_func(module)}
    try:
        expected = _through(None, op, sample)
        if not _is_close(_through(in_torch, op, sample), expected):
            return "differs in torch"
    except Exception:
        return "not traced"
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        try:
            found = _through(compiler_options({}), op, sample)
        except Exception as error:
            print(op.full_name, "refused" if isinstance(error, kopt.Error) else "", repr(error))
            return "failed"
    if not _is_close(found, expected):
        return "wrong"
    return "partly in torch" if any("kopt lacks" in str(x.message) for x in said) else "in kopt"


def outcomes(ops, dtype, most, gradients=False):
    for op in ops:
        if op.supports_dtype(dtype, "cpu") and not op.name.startswith(UNSET + STRUCTURE):
            torch.manual_seed(0)
            samples = list(
                islice(op.sample_inputs("cpu", dtype, gradients and op.supports_autograd), 200)
            )
            step = max(1, len(samples) // most)
            for sample in samples[::-step][:most]:
                yield op, sample, outcome(op, sample)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", help="of the ops; all by default")
    parser.add_argument("--samples", type=int, default=2, help="for each op")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--gradients", action="store_true")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    chosen = [op for op in op_db if not given.names or op.name in given.names]
    counts = Counter()
    dtype = getattr(torch, given.dtype)
    for op, sample, result in outcomes(chosen, dtype, given.samples, given.gradients):
        counts[result] += 1
        if result in ("wrong", "failed", "differs in torch"):
            print(result, op.full_name, sample.summary(), flush=True)
    print(dict(counts), *core_share())
    raise SystemExit(bool(counts["wrong"] + counts["failed"]))
