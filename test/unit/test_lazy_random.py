"""Random programs of views, assigns and reads, against eager NumPy.

`python test/unit/test_lazy_random.py 20000` runs that many, and prints the share that was refused.
"""

import random
import sys

import numpy as np

import kopt
from kopt import Tensor


def random_view(rng, lazy, eager):
    axis, choice = rng.randrange(2), rng.random()
    if choice < 0.25:
        return lazy.permute(1, 0), eager.T
    if choice < 0.4:
        return lazy.flip(axis), np.flip(eager, axis)
    if choice < 0.55:
        shape = rng.choice([eager.shape[::-1], (1, eager.size), (eager.size, 1)])
        return lazy.reshape(shape), eager.reshape(shape)
    window = rng.choice([slice(2), slice(-2, None), slice(None, None, 2), slice(1), slice(1, 3)])
    index = (*[slice(None)] * axis, window)
    return lazy[index], eager[index]


def random_value(rng, pool, shape):
    fitting = [
        pair for pair in pool if all(n in (1, m) for n, m in zip(pair[1].shape, shape, strict=True))
    ]
    (a, x), (b, y) = rng.choice(fitting), rng.choice(fitting)
    return rng.choice(
        [
            lambda: (a, x),
            lambda: (a * 2 + 1, np.array(x * 2 + 1, order="C")),
            lambda: (a - b, np.subtract(x, y, order="C")),
            lambda: ((a + b).contiguous(), np.add(x, y, order="C")),
            lambda: (a.sum(0, keepdim=True), x.sum(0, keepdims=True)),
        ]
    )()


def is_answered(seed):
    """Fails on a wrong value, and gives False for a refusal."""
    rng = random.Random(seed)
    arrays = np.arange(32).reshape(2, 4, 4)
    pool = [(Tensor(array), array) for array in arrays]
    try:
        for _ in range(rng.randint(3, 12)):
            (lazy, eager), choice = rng.choice(pool), rng.random()
            if choice < 0.3:
                pool.append(random_view(rng, lazy, eager))
            elif choice < 0.45:
                pool.append(random_value(rng, pool, eager.shape))
            elif choice < 0.8:
                value, array = random_value(rng, pool, eager.shape)
                lazy.assign(value)
                eager[...] = array.copy()
            else:
                np.testing.assert_array_equal(lazy.numpy(), eager, f"seed {seed}")
        for lazy, eager in pool[:2]:
            np.testing.assert_array_equal(lazy.numpy(), eager, f"seed {seed}")
    except kopt.Error as error:
        assert ".contiguous()" in str(error), seed
        return False
    return True


def test_random_programs_are_right_or_refused(target):
    answered = [is_answered(seed) for seed in range(25 if target == "c" else 400)]
    assert sum(answered) > 0.6 * len(answered)


if __name__ == "__main__":
    count = int(sys.argv[1])
    print(f"{sum(not is_answered(seed) for seed in range(count)) / count:.1%} of {count} refused")
