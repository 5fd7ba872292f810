"""Classic algorithms, whose loops, branches and memory accesses depend on their data."""

import numpy as np
import pytest
from support import assert_close, normal

import kopt
from kopt import intent
from kopt.intent import language as I

pytestmark = pytest.mark.usefixtures("target")


@intent.fn
def factor(a, lower):
    N = a.shape[0]
    lower[:, :] = 0.0
    for j in range(N):
        done, below = I.domain(0, j), I.domain(j + 1, N)
        pivot = I.sqrt(a[j, j] - I.reduce.sum(lower[j, done] ** 2, axis=0))
        lower[j, j] = pivot
        known = I.matvec(lower[below, done], lower[j, done], acc_dtype=I.f32)
        lower[below, j] = (a[below, j] - known) / pivot


@intent.kernel
def cholesky_solve(
    a: I.In[I.f32, ("N", "N")], b: I.InOut[I.f32, ("N", "R")], lower: I.Out[I.f32, ("N", "N")]
):
    N, R = b.shape
    factor(a, lower)
    for i in range(N):
        b[i] = (b[i] - I.vecmat(lower[i, :i], b[:i], acc_dtype=I.f32)) / lower[i, i]
    for r in I.parallel(I.domain(0, R)):
        i = N - 1
        while i >= 0:
            b[i, r] /= lower[i, i]
            b[:i, r] -= lower[i, :i] * b[i, r]
            i -= 1


def test_cholesky_and_triangular_solves():
    root, b = normal((19, 19), (19, 3))
    a, solution = root @ root.T + 19 * np.eye(19, dtype=np.float32), b.copy()
    assert_close(kopt.compile(cholesky_solve)(a, solution), np.linalg.cholesky(a))
    assert_close(solution, np.linalg.solve(a, b))


@intent.kernel
def eliminate(a: I.InOut[I.f64, ("N", "N")], determinant: I.Out[I.f64, ()]):
    N = a.shape[0]
    product = 1.0
    for k in range(N):
        _, offset = I.arg_reduce.max(I.abs(a[k:, k]), 0)
        if offset != 0:
            a[k], a[k + offset] = a[k + offset], a[k]
            product = -product
        product *= a[k, k]
        a[k + 1 :, k:] -= I.outer(a[k + 1 :, k] / a[k, k], a[k, k:])
    determinant[()] = product


def test_elimination_with_pivoting():
    (a,) = normal((13, 13), dtype=np.float64)
    assert_close(kopt.compile(eliminate)(a.copy()), np.linalg.det(a))


@intent.kernel
def orderings(
    x: I.In[I.f32, ("M", 16)],
    top: I.Out[I.index, ("M", "K")],
    inserted: I.Out[I.f32, ("M", 16)],
    bitonic: I.Out[I.f32, ("M", 16)],
    ranked: I.Out[I.f32, ("M", 16)],
    K: I.Constexpr[int] = 3,
):
    lane = I.indices(I.domain(0, 16))
    for m in I.parallel(I.domain(0, x.shape[0])):
        left = x[m]
        for k in range(K):
            _, best = I.arg_reduce.max(left, axis=0)
            top[m, k] = best
            left = I.mask(left, lane != best, -I.inf)

        for i in range(16):
            j = i
            while j > 0:
                if inserted[m, j - 1] <= x[m, i]:
                    break
                inserted[m, j] = inserted[m, j - 1]
                j -= 1
            inserted[m, j] = x[m, i]

        row = x[m]
        for stage in range(1, 5):
            for step in range(stage):
                distance = 1 << (stage - 1 - step)
                other = row[lane ^ distance]
                keeps_less = ((lane & distance) == 0) == ((lane & (1 << stage)) == 0)
                row = I.minimum(row, other) if keeps_less else I.maximum(row, other)
        bitonic[m] = row

        ranks = I.reduce.sum(I.cast(x[m, None, :] < x[m, :, None], I.i32), axis=1)
        I.scatter_unique(destination=ranked, index=(m, ranks), value=x[m])


def test_top_k_and_sorting():
    (x,) = normal((5, 16))
    top, *others = kopt.compile(orderings)(x)
    np.testing.assert_array_equal(top, np.argsort(-x)[:, :3])
    np.testing.assert_array_equal(others, [np.sort(x)] * 3)


@intent.kernel
def k_means(points: I.In[I.f32, ("N", "D")], centres: I.InOut[I.f32, ("K", "D")], rounds: I.i32):
    for _ in range(rounds):
        gaps = points[:, None, :] - centres[None]
        nearest = I.arg_reduce.max(-I.reduce.sum(gaps * gaps, axis=2), axis=1)[1]
        sums = I.buffer(("K", "D"), I.f32, init=0)
        I.scatter_reduce(sums, nearest, points, combine=I.add)
        counts = I.histogram(nearest, centres.shape[0], True, I.i32)
        centres[...] = sums / I.cast(counts, I.f32)[:, None]


def test_k_means():
    (points,) = normal((90, 3))
    ours, theirs = points[:4].copy(), points[:4]
    kopt.compile(k_means)(points, ours, 3)
    for _ in range(3):
        nearest = ((points[:, None] - theirs) ** 2).sum(2).argmin(1)
        theirs = np.array([points[nearest == k].mean(0) for k in range(4)])
    assert_close(ours, theirs)


@intent.kernel
def csr_products(
    offsets: I.In[I.i32, ("M1",)],
    columns: I.In[I.i32, ("Z",)],
    values: I.In[I.f32, ("Z",)],
    x: I.In[I.f32, ("N", "D")],
    y: I.In[I.f32, ("M",)],
    product: I.Out[I.f32, ("M", "D")],
    transposed: I.Out[I.f32, ("N",)],
):
    entries = I.domain(0, values.shape[0])
    rows = I.ragged(
        outer=I.domain(0, y.shape[0]), members=entries, offsets=offsets, indices=columns
    )
    transposed[:] = 0
    for m in I.parallel(rows.outer):
        I.assume_in_bounds(I.members(rows[m]), x, axis=0)
        product[m] = I.vecmat(values[rows[m]], x[I.members(rows[m])], acc_dtype=I.f32)
        for z in rows[m]:
            I.atomic.add(transposed, columns[z], values[z] * y[m], order="relaxed")


def test_csr_products():
    dense, x, y = normal((11, 23), (23, 5), 11)
    dense[(dense < 0.5) | (np.arange(11)[:, None] % 5 == 0)] = 0
    rows, columns = dense.nonzero()
    offsets = np.int32(np.searchsorted(rows, np.arange(12)))
    results = kopt.compile(csr_products)(offsets, np.int32(columns), dense[rows, columns], x, y)
    assert_close(results, (dense @ x, y @ dense))


@intent.fn
def search(table, wanted):
    span = I.domain(0, table.shape[0])
    low, high = I.cast(0, I.index), I.end(span)
    while True:
        if low >= high:
            break
        middle = (low + high) // 2
        if table[middle] < wanted:
            low = middle + 1
            continue
        high = middle
    return low


@intent.fn
def classify(n):
    if n % 15 == 0:
        return I.record(kind=3, rest=n // 15)
    if n % 3 == 0:
        if n > 10:
            return I.record(kind=2, rest=n // 3)
        n = -n
    elif n % 5 == 0:
        return I.record(kind=1, rest=n // 5)
    return I.record(kind=0, rest=n)


@intent.kernel
def scalar_code(table: I.In[I.i64, ("N",)], out: I.Out[I.i64, (4, 5, 6)]):
    for i, j in I.parallel((I.domain(0, 4), I.domain(2, 7))):
        n, cell = I.cast(5 * i + j, I.i64), j - 2
        out[i, cell, 0] = I.cast(search(table, wanted=n), I.i64)
        found = classify(n)
        out[i, cell, 1:3] = I.join(found.kind, found.rest)
        pair, total = (0, 1), 0
        for k in range(n):
            pair = (pair[1], pair[0] + pair[1])
            if k % 2 == 0:
                continue
            for q in range(k):
                if q == 3:
                    break
                total += 1
            if total > 12:
                break
        out[i, cell, 3], out[i, cell, 4] = pair[0], total
        if n > 9:
            value, zero = -1, 0
        else:
            value, zero = n, 0
        out[i, cell, 5 + zero] = value


def test_scalar_code_does_what_python_does():
    def expected(n):
        kind = 3 if n % 15 == 0 else 2 if n % 3 == 0 and n > 10 else int(n % 5 == 0)
        rest = n // (1, 5, 3, 15)[kind] * (-1 if n in (3, 6, 9) else 1)
        a, b, total = 0, 1, 0
        for k in range(n):
            a, b, total = b, a + b, total + k % 2 * min(k, 3)
            if total > 12:
                break
        return [np.searchsorted(table, n), kind, rest, a, total, -1 if n > 9 else n]

    table = np.array([3, 4, 4, 9, 17])
    out = kopt.compile(scalar_code)(table)
    assert out.reshape(20, 6).tolist() == [expected(n) for n in range(2, 22)]


@intent.kernel
def snapshots(x: I.InOut[I.f32, ("N", "N")], carried: I.Out[I.f32, (2, "N")]):
    N = x.shape[0]
    first = x[0]
    x[1:] = x[: N - 1]
    x[:] = I.transpose(x)
    x[:, N - 1 - I.indices(I.domain(0, N))] = x
    a, b = first, x[1]
    for _ in range(3):
        a, b = b, a + b[N - 1 - I.indices(I.domain(0, N))]
    if first[0] < I.inf:
        a, b = b, a
    carried[0], carried[1] = a, b


def test_a_read_is_a_snapshot():
    (x,) = normal((70, 70))
    moved = np.r_[x[:1], x[:-1]].T[:, ::-1].copy()
    a, b = x[0].copy(), moved[1]
    for _ in range(3):
        a, b = b, a + b[::-1]
    np.testing.assert_array_equal(kopt.compile(snapshots)(x), [b, a])
    np.testing.assert_array_equal(x, moved)


@intent.kernel
def contended(
    x: I.In[I.u32, ("N",)],
    cells: I.InOut[I.u32, (9,)],
    tickets: I.Out[I.u32, ("N",)],
    swapped: I.Out[I.u32, (3,)],
):
    for n in I.parallel(I.domain(0, x.shape[0])):
        tickets[n] = I.atomic.add(target=cells, index=0, value=1, order="acq_rel")
        I.atomic.max(cells, 1, x[n], "relaxed")
        I.atomic.min(cells, 2, x[n], "relaxed")
        I.atomic.and_(cells, 3, x[n] | 0xF0, "release")
        I.atomic.or_(cells, 4, x[n] & 0xF0, "acquire")
        I.atomic.xor(cells, 5, x[n], "relaxed")
        while True:
            seen = I.atomic.load(cells, 6, "acquire")
            if I.atomic.compare_exchange(cells, 6, seen, seen + x[n], "acq_rel").success:
                break
    I.atomic.store(cells, 7, 77, "release")
    swapped[:2] = I.atomic.exchange(cells, I.indices(I.domain(7, 9)), x[:2], "relaxed")
    swapped[2] = I.atomic.compare_exchange(
        cells, 0, expected=0, desired=1, order="relaxed"
    ).old_value


def test_atomics():
    x = np.random.default_rng(0).integers(0, 2**32, 3000, np.uint32)
    cells = np.uint32([0, 0, 2**32 - 1, 2**32 - 1, 0, 0, 0, 0, 88])
    tickets, swapped = kopt.compile(contended)(x, cells)
    folded = [np.bitwise_xor.reduce(x), x.sum(dtype=np.uint32)]
    assert cells.tolist() == [3000, x.max(), x.min(), 0xF0, 0xF0, *folded, *x[:2]]
    assert sorted(tickets) == list(range(3000))
    assert swapped.tolist() == [77, 88, 3000]
