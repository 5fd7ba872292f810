"""An input reaches a program as the integer that it is, or the call is refused."""

import numpy as np
import pytest
import torch

import kopt


def program(element, shape="?x", cast=None):
    given = f"tensor<{shape}{element}>"
    axes, loops = ("i", '"parallel"') if shape else ("", "")
    return f"""#all = affine_map<({axes}) -> ({axes})>
    func.func @f(%x: {given}) -> {given} {{
      %y = linalg.generic {{indexing_maps = [#all], iterator_types = [{loops}]}}
          outs(%x : {given}) {{
      ^bb0(%a: {element}):
        %r = {cast or "arith.ori"} %a, %a : {element}
        linalg.yield %r : {element}
      }} -> {given}
      return %y : {given}
    }}"""


@pytest.mark.parametrize(
    ("element", "fitting", "misfits"),
    [
        ("i8", [-128, 127], [[128], np.uint8([200]), torch.tensor([-129]), [1.5], [np.nan]]),
        ("i32", np.int64([-(2**31), 7]), [np.int64([0, 2**32 + 1]), np.uint32([2**31])]),
        ("i64", np.uint64([2**63 - 1]), [[2**63], [-1, 2**63], [2**70], [2**53 + 1, 1.0]]),
        ("i1", [0, 1.0], [[2], np.int8([-1]), kopt.Tensor([3])]),
    ],
)
def test_arrays_and_lists(element, fitting, misfits):
    text = program(element)
    for run in (kopt.compile(text, "numpy"), lambda x: kopt.reference.evaluate(text, x)):
        assert run(fitting).tolist() == list(fitting) and run([]).size == 0
        for values in misfits:
            with pytest.raises(kopt.Error, match=r"input 0 .*(cannot hold|real numbers)"):
                run(values)


def test_numbers_are_checked_in_warm_calls_too():
    kernel = kopt.compile(program("i8", ""), "c")
    for kind, misfit in [(int, 128), (float, 0.5), (np.int64, -200), (np.array, 300)]:
        assert [kernel(kind(n)) for n in (3, -4)] == [3, -4]
        with pytest.raises(kopt.Error, match=f"declared as i8, which cannot hold {misfit}"):
            kernel(kind(misfit))


def test_a_type_that_is_read_as_unsigned_takes_unsigned_values():
    unsigned, signed = (kopt.compile(program("i8", cast=f"arith.div{s}i"), "numpy") for s in "us")
    assert unsigned(np.uint8([200, 255])).tolist() == unsigned([200.0, -1]).tolist() == [1, 1]
    for kernel, value in ((unsigned, 256), (signed, 200)):
        with pytest.raises(kopt.Error, match=f"cannot hold {value}"):
            kernel([value])
