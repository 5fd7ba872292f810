"""Linear recurrences, each as its loop over tokens."""

# Intent's annotations are values, which pyright would read as types.
# pyright: reportInvalidTypeForm=false, reportGeneralTypeIssues=false

from typing import Any

from .. import intent
from ..errors import BadValueError
from ..intent import language as I
from ._arguments import ABSENT, accumulator, compiled, float_kind, shape_and_dtype

_TOKENS = ("batch", "heads", "tokens")
_KEYS, _VALUES = (*_TOKENS, "depth"), (*_TOKENS, "width")
_STATE = ("batch", "heads", "depth", "width")


def _gated(T: Any, G: Any, is_per_row: bool, Beta: Any, First: Any) -> Any:
    """With no `Beta`, a token writes its value whatever the state holds."""
    A, has_beta, has_state = accumulator(T), bool(Beta), bool(First)

    @intent.kernel
    def gated_recurrence(
        q: I.In[T, _KEYS],
        k: I.In[T, _KEYS],
        v: I.In[T, _VALUES],
        log_gate: I.In[G, _KEYS if is_per_row else _TOKENS],
        beta: I.In[Beta, _TOKENS] if Beta else ABSENT,
        state: I.In[First, _STATE] if First else ABSENT,
        out: I.Out[T, _VALUES],
        last: I.Out[A, _STATE],
    ) -> None:
        batch, heads, depth, width = last.shape
        for b, h in I.parallel((I.domain(0, batch), I.domain(0, heads))):
            S = I.cast(state[b, h], A) if has_state else I.zeros((depth, width), A)
            for t in range(q.shape[2]):
                gate = I.exp(I.cast(log_gate[b, h, t], A))
                key, value = I.cast(k[b, h, t], A), I.cast(v[b, h, t], A)
                S = S * (gate[:, None] if is_per_row else gate)
                if has_beta:
                    value = I.cast(beta[b, h, t], A) * (value - I.vecmat(key, S, acc_dtype=A))
                S = S + I.outer(key, value)
                out[b, h, t] = I.cast(I.vecmat(I.cast(q[b, h, t], A), S, acc_dtype=A), T)
            last[b, h] = S

    return gated_recurrence


def _dtype(value: Any, name: str) -> Any:
    return None if value is None else float_kind(value, name)[1]


def _given(*arguments: Any) -> list[Any]:
    return [each for each in arguments if each is not None]


def _run_gated(
    q: Any, k: Any, v: Any, log_gate: Any, beta: Any, state: Any, target: str | None
) -> tuple[Any, Any]:
    _, dtype = shape_and_dtype(q, "q", ", ".join(_KEYS))
    rank, gates = float_kind(log_gate, "log_gate")
    others = _dtype(beta, "beta"), _dtype(state, "state")
    kernel = compiled(_gated, dtype, gates, rank == len(_KEYS), *others, target=target)
    return kernel.run(q, k, v, log_gate, *_given(beta, state))


def gated_delta_rule(
    q: Any,
    k: Any,
    v: Any,
    log_gate: Any,
    beta: Any,
    state: Any = None,
    *,
    target: str | None = None,
) -> tuple[Any, Any]:
    """For each token, S = exp(log_gate) S, then S += beta k (v - S^T k)^T, and out = S^T q.

    `q`, `k` and `v` are (batch, heads, tokens, depth), and `beta` is (batch, heads, tokens). So is
    `log_gate`, unless it has a gate for each of the depth. Gives the output, and the last state as
    (batch, heads, depth, width) in f32, or in f64 for such inputs.
    """
    float_kind(beta, "beta")
    return _run_gated(q, k, v, log_gate, beta, state, target)


def gated_linear_attention(
    q: Any, k: Any, v: Any, log_gate: Any, state: Any = None, *, target: str | None = None
) -> tuple[Any, Any]:
    """For each token, S = exp(log_gate) S + k v^T, and out = S^T q.

    The arguments and the results are as for `gated_delta_rule`.
    """
    return _run_gated(q, k, v, log_gate, None, state, target)


def gated_shapes(q: Any, k: Any, v: Any, *_: Any, **__: Any) -> list[tuple[Any, ...]]:
    return [v.shape, (*q.shape[:2], q.shape[3], v.shape[3])]


_SERIES, _MATRIX = ("batch", "dim", "tokens"), ("dim", "states")
_PROJECTIONS = {
    2: _MATRIX,
    3: ("batch", "states", "tokens"),
    4: ("batch", "groups", "states", "tokens"),
}


@intent.fn
def _projection(x: Any, rank: int, b: Any, group: Any, own: Any, t: Any) -> Any:
    return x[own] if rank == 2 else x[b, :, t] if rank == 3 else x[b, group, :, t]


def _selective(kinds: tuple[Any, ...], b_rank: int, c_rank: int, softplus: bool) -> Any:
    T, Delta, Rates, Into, From, Skip, Gate, Bias, First = kinds
    F, (has_skip, has_gate, has_bias, has_state) = accumulator(T), map(bool, kinds[5:])
    has_groups = 4 in (b_rank, c_rank)

    @intent.kernel
    def selective_scan(
        u: I.In[T, _SERIES],
        delta: I.In[Delta, _SERIES],
        A: I.In[Rates, _MATRIX],
        B: I.In[Into, _PROJECTIONS[b_rank]],
        C: I.In[From, _PROJECTIONS[c_rank]],
        D: I.In[Skip, ("dim",)] if Skip else ABSENT,
        z: I.In[Gate, _SERIES] if Gate else ABSENT,
        delta_bias: I.In[Bias, ("dim",)] if Bias else ABSENT,
        state: I.In[First, ("batch", *_MATRIX)] if First else ABSENT,
        out: I.Out[T, _SERIES],
        last: I.Out[F, ("batch", *_MATRIX)],
    ) -> None:
        batch, dim, states = last.shape
        groups = B.shape[1] if b_rank == 4 else C.shape[1] if c_rank == 4 else 1
        channels = dim // groups if has_groups else dim
        for b, g in I.parallel((I.domain(0, batch), I.domain(0, groups))):
            first = g * channels if has_groups else 0
            own = I.domain(first, first + channels)
            h = I.cast(state[b, own], F) if has_state else I.zeros((channels, states), F)
            for t in range(u.shape[2]):
                x, step = I.cast(u[b, own, t], F), I.cast(delta[b, own, t], F)
                if has_bias:
                    step = step + I.cast(delta_bias[own], F)
                if softplus:
                    step = I.softplus(step)
                written = (step * x)[:, None] * I.cast(_projection(B, b_rank, b, g, own, t), F)
                h = I.exp(step[:, None] * I.cast(A[own], F)) * h + written
                y = I.reduce.sum(h * I.cast(_projection(C, c_rank, b, g, own, t), F), axis=1)
                if has_skip:
                    y = y + x * I.cast(D[own], F)
                if has_gate:
                    gate = I.cast(z[b, own, t], F)
                    y = y * (gate * I.sigmoid(gate))
                out[b, own, t] = I.cast(y, T)
            last[b, own] = h

    return selective_scan


def _projection_rank(value: Any, name: str, u: Any) -> int:
    if (rank := float_kind(value, name)[0]) not in _PROJECTIONS:
        shapes = " or ".join(f"({', '.join(axes)})" for axes in _PROJECTIONS.values())
        raise BadValueError(f"{name} must be {shapes}, but has shape {tuple(value.shape)}")
    if rank == 4 and u.ndim == 3 and (not (groups := value.shape[1]) or u.shape[1] % groups):
        raise BadValueError(f"the {groups} groups of {name} do not divide {u.shape[1]} channels")
    return rank


def selective_scan(
    u: Any,
    delta: Any,
    A: Any,
    B: Any,
    C: Any,
    D: Any = None,
    z: Any = None,
    delta_bias: Any = None,
    delta_softplus: bool = False,
    return_last_state: bool = False,
    state: Any = None,
    *,
    target: str | None = None,
) -> Any:
    """Mamba's scan: h = exp(delta A) h + delta B u, and out = (C . h + D u) silu(z).

    `u`, `delta` and `z` are (batch, dim, tokens), and `A` is (dim, states). `B` and `C` are (batch,
    states, tokens), (batch, groups, states, tokens) or (dim, states). The first `state` and the
    last are (batch, dim, states).
    """
    required = {"u": u, "delta": delta, "A": A, "B": B, "C": C}
    optional = {"D": D, "z": z, "delta_bias": delta_bias, "state": state}
    kinds = [float_kind(value, name)[1] for name, value in required.items()]
    kinds += [_dtype(value, name) for name, value in optional.items()]
    ranks = _projection_rank(B, "B", u), _projection_rank(C, "C", u)
    kernel = compiled(_selective, tuple(kinds), *ranks, bool(delta_softplus), target=target)
    out, last = kernel.run(*required.values(), *_given(*optional.values()))
    return (out, last) if return_last_state else out
