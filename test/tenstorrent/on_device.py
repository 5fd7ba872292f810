"""`on_device.py DTYPE SIZE CASE ...` runs cases through ttnn, and prints what each one measured.

It is a process of its own, since a device that hangs or faults takes its host with it.
"""

import json
import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
import ttnn

sys.path.insert(0, str(Path(__file__).parents[1] / "unit"))

from support import MATMUL
from support.tt_cases import BF16, CASES, Bench, attention_reference, worst_error

import kopt
from kopt.targets.tenstorrent.standalone import to_host
from kopt.tools.driver import main as driver


def fetched(results):
    if isinstance(results, tuple):
        return tuple(map(fetched, results))
    return to_host(results) if isinstance(results, ttnn.Tensor) else results


def placed(array, memory=ttnn.DRAM_MEMORY_CONFIG):
    """Its padding is NaN, which shows in any result that a mask should have kept it from."""
    dtype = ttnn.bfloat16 if array.dtype == BF16 else ttnn.float32
    values = array.astype(np.float32).ravel().tolist()
    host = ttnn.Tensor(values, array.shape, dtype, ttnn.TILE_LAYOUT, pad_value=np.nan)
    return host.to(DEVICE, memory)


def attention(bench, memory, *numbers):
    """Each head has one query. Any further rows are zeros, as a model's decoder pads them."""
    heads, rows, keys, gain, repeats = map(int, numbers)
    shapes = [(1, heads, length, 64) for length in (rows, keys, keys)]
    gains = zip(bench.normal(*shapes), (gain, gain, 1), strict=True)
    inputs = [(x.astype(np.float32) * factor).astype(BF16) for x, factor in gains]
    inputs[0][:, :, 1:] = 0
    tensors = [placed(x, getattr(ttnn, f"{memory}_MEMORY_CONFIG")) for x in inputs]
    launches, launch = [], ttnn.generic_op
    ttnn.generic_op = lambda io, program: launches.append(program) or launch(io, program)
    results = [to_host(kopt.ops.attention(*tensors, scale=0.125)) for _ in range(repeats)]
    ttnn.generic_op = launch
    ours, expected = results[0][:, :, 0], attention_reference(*inputs, 0.125)[:, :, 0]
    return {
        "cores": [program.kernels[0].core_ranges.num_cores() for program in launches],
        "pcc": np.corrcoef(ours.ravel(), expected.ravel())[0, 1],
        "error": np.abs(ours - expected).max(),
        "is_repeatable": all(np.array_equal(result, results[0]) for result in results),
    }


def written_launcher(bench):
    """The folder that the driver writes, used as a user would."""
    a, b = (x.astype(np.float32) for x in bench.normal((5, 35), (35, 7)))
    with tempfile.TemporaryDirectory() as folder:
        driver(["-e", "ik*kj~ijk >> +ijk~ij", "-t", "tenstorrent", "-o", folder])
        product = runpy.run_path(f"{folder}/launcher.py")["run"](DEVICE, a, b)
    return worst_error(to_host(product), kopt.reference.evaluate(MATMUL, a, b))


def refusals(bench):
    x = ttnn.Tensor([0.0] * 64, [2, 32], ttnn.bfloat16, ttnn.ROW_MAJOR_LAYOUT)
    messages = []
    for tensor in (x, x.to(DEVICE)):
        try:
            kopt.ops.softmax(tensor)
        except kopt.Error as error:
            messages.append(str(error))
    return messages


def measure(name, bench):
    name, *settings = name.split(":")
    if name in CASES:
        results, expected = CASES[name](bench)
        return worst_error(fetched(results), expected)
    others = {each.__name__: each for each in (attention, written_launcher, refusals)}
    return others[name](bench, *settings)


if __name__ == "__main__":
    dtype, size, *names = sys.argv[1:]
    DEVICE = ttnn.open_device(device_id=0)
    ttnn.SetDefaultDevice(DEVICE)
    for name in names:
        element = BF16 if dtype == "bf16" else np.float32
        bench = Bench(is_small=size == "small", dtype=element, place=placed)
        print("\nRESULT", json.dumps([name, measure(name, bench)]), flush=True)
    ttnn.close_device(DEVICE)
