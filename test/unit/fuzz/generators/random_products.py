"""Random matrix products, larger than the other generators', for each kind of micro-kernel."""

import numpy as np

import kopt
from fuzz.arrays import Array, random_sizes
from fuzz.cases import Case

_FEW = (1, 1, 2, 3, 4, 5, 7, 8, 9)
_LONG = (2, 15, 16, 17, 31, 33, 64, 127, 130, 258, 1023, 1091, 4096, 4111)


def case(rng, room):
    def shuffled(letters):
        return "".join(rng.sample(letters, len(letters)) if rng.random() > 0.6 else letters)

    element, batch = rng.choice(("f32", "f64", "f16", "bf16", "bf16")), rng.choice(("", "", "b"))
    sizes, room = {"b": rng.choice((1, 2, 3))}, room * 16
    if rng.random() > 0.5:
        few, long, other = rng.choice(("ijk", "ikj", "ijk", "ikj", "jik", "jki"))
        sizes[few], sizes[long] = rng.choice(_FEW), rng.choice(_LONG)
        fitting = [n for n in _LONG if n * sizes[long] * max(_FEW) <= room]
        sizes[other] = rng.choice(fitting or [1])
    else:
        sizes |= random_sizes(rng, "ijk", room, may_be_long=False)
    left, right = (
        shuffled(batch + "ik"),
        shuffled(rng.choice((batch, "")) + rng.choice(("kj", "jk"))),
    )
    result = shuffled(batch + "ij")
    steps, axes = [f"{left}*{right}~{result}k", f"+{result}k~{result}"], [left, right]
    is_rectified, has_bias = rng.random() > 0.8, rng.random() > 0.7
    if is_rectified:
        steps.insert(0, f">{left}~{left}")
    if has_bias:
        steps.append(f"{result}+j~{result}")
        axes.append("j")
    program = kopt.Component(steps[0])
    for step in steps[1:]:
        program >>= step
    arrays = [Array.random(rng, element, [sizes[x] for x in each]) for each in axes]

    def in_numpy(rounded):
        a, b, *bias = (rounded(array.exact()) for array in arrays)
        a = np.maximum(a, 0) if is_rectified else a
        product = rounded(np.einsum(f"{left},{right}->{result}", a, b, optimize=True))
        along_j = [sizes["j"] if x == "j" else 1 for x in result]
        return [product + bias[0].reshape(along_j) if bias else product]

    def called(function):
        return [function(*(array.laid_out() for array in arrays))]

    return Case(
        "\n".join([" >> ".join(steps), *map(str, arrays)]),
        lambda target: called(kopt.compile(program, target)),
        lambda: called(lambda *inputs: kopt.reference.evaluate(program, *inputs)),
        in_numpy,
    )
