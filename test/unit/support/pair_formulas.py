"""Formulas over pairs, each with the axes of its inputs: only `n` and `m` are long."""

from support.formulas import positions


def _gaps(x, y):
    return (x[:, None] - y[None]).square().sum(-1)


def _expanded(x, y):
    return x.square().sum(1)[:, None] + y.square().sum(1) - 2 * x @ y.T


def _log_sum_exp(s, axis):
    peak = s.max(axis)
    return (s - (peak[:, None] if axis else peak)).exp().sum(axis).log() + peak


def chamfer(x, y):
    return _gaps(x, y).min(1).mean() + _gaps(x, y).min(0).mean()


def chamfer_by_products(x, y):
    gaps = _expanded(x, y)
    return gaps.min(1), (-gaps.T).max(1)


def soft_minimum(x, y, weights):
    return -0.5 * _log_sum_exp(weights - _gaps(x, y) / 0.5, 1)


def soft_minimum_from_the_least(x, y, weights):
    costs = _expanded(x, y) - weights
    least = costs.min(1)
    return least - ((least[:, None] - costs) * 2.0).exp2().sum(1).log()


def sinkhorn(x, y, v):
    kernel = (-_gaps(x, y) / 8).exp()
    for _ in range(2):
        u = 1 / (kernel @ v.square())
        v = 1 / (kernel.T @ u)
    return u, v


def sinkhorn_in_logs(x, y, g):
    costs = _expanded(x, y)
    for _ in range(2):
        f = -_log_sum_exp(g - costs, 1)
        g = -_log_sum_exp(f[:, None] - costs, 0)
    return f, g


def contrastive(a, b):
    logits = a @ b.T / 4
    return (_log_sum_exp(logits, 1) + _log_sum_exp(logits, 0) - (a * b).sum(1) / 2).mean()


def contrastive_from_the_diagonal(a, b):
    logs, at = (a @ b.T).log_softmax(1), positions(a)
    return (at[:, None] == at).where(logs, 0).sum(1).mean()


def contrastive_by_labels(a, b):
    return (a @ b.T).log_softmax(1).gather(1, positions(a)[:, None] // 2).mean()


def k_means(x, centres):
    members = (_gaps(x, centres).argmin(1)[:, None] == positions(centres)).float()
    return members.T @ x, members.sum(0)


def k_means_by_comparison(x, centres):
    gaps = _expanded(x, centres)
    members = (gaps == gaps.min(1)[:, None]).float()
    return (members[:, :, None] * x[:, None]).sum(0) / (members.sum(0)[:, None] + 1)


def attention_backward(q, k, v, dout):
    p = (q @ k.T / 4).softmax()
    dp = dout @ v.T
    ds = p * (dp - (p * dp).sum(1)[:, None])
    return ds @ k, ds.T @ q, p.T @ dout


def attention_backward_from_statistics(q, k, v, dout, lse, delta):
    p = (q @ k.T / 4 - lse[:, None] - 4).exp()
    ds = p * (dout @ v.T - delta[:, None])
    return ds @ k, ds.T @ q, p.T @ dout


def linear_bias(q, k, v):
    return (q @ k.T - (positions(q)[:, None] - positions(k)).abs() * 0.125).softmax() @ v


def learned_bias(q, k, v, table):
    distances = (positions(q)[:, None] - positions(k)).clip(-8, 7)
    return (q @ k.T + table[distances + 8]).softmax() @ v


def banded(q, k, v):
    return (q @ k.T).tril(5).triu(-5) @ v


def banded_by_positions(q, k, v):
    return ((positions(q)[:, None] - positions(k)).abs() <= 5).where((q @ k.T).tanh(), 0) @ v


def block_pooled(q, k):
    scores = (q @ k.T)[: q.shape[0] // 4 * 4, : k.shape[0] // 4 * 4]
    return scores.reshape(-1, 4, k.shape[0] // 4, 4).max(3).max(1).softmax().square().sum(1)


def pooled_by_strides(q, k):
    scores = (q @ k.T)[:, : k.shape[0] // 2 * 2]
    return scores[:, ::2].maximum(scores[:, 1::2]).mean(1)


def spread_of_scores(q, k):
    return (q @ k.T).mean(1), (q @ k.T).var(1)


def spread_of_all_distances(x, y):
    return _gaps(x, y).sqrt().flatten().var()


def entropy(q, k):
    return -((q @ k.T).softmax() * (q @ k.T).log_softmax()).sum(1)


def dual_softmax(q, k):
    return ((q @ k.T).softmax(0) * (q @ k.T).softmax(1)).max(1)


def attention_with_a_sink(q, k, v, sink):
    return (q @ k.T).cat(sink[:, None], dim=1).softmax()[:, :-1] @ v


def symmetrised(q, k, v):
    return ((q @ k.T) + (q @ k.T).T).sigmoid() @ v


def pairwise_network(a, b, w):
    return ((a[:, None] + b[None]).relu() @ w).tanh().sum(1)


def heads_that_talk(q, k, w):
    scores = (q[:, None] * k[None]).reshape(q.shape[0], k.shape[0], 4, -1).sum(-1)
    return (scores @ w[:4, :4]).softmax(1).square().sum(1)


LAZY = {
    chamfer: "nc mc",
    chamfer_by_products: "nd md",
    soft_minimum: "nc mc m",
    soft_minimum_from_the_least: "nc mc m",
    sinkhorn: "nc mc m",
    sinkhorn_in_logs: "nc mc m",
    contrastive: "nd nd",
    contrastive_from_the_diagonal: "nd nd",
    contrastive_by_labels: "nd nd",
    k_means: "nc mc",
    k_means_by_comparison: "nd md",
    attention_backward: "nd md md nd",
    attention_backward_from_statistics: "nd md md nd n n",
    linear_bias: "nd md md",
    learned_bias: "nd md md d",
    banded: "nd md md",
    banded_by_positions: "nd md md",
    block_pooled: "nd md",
    pooled_by_strides: "nd md",
    spread_of_scores: "nd md",
    spread_of_all_distances: "nc mc",
    entropy: "nd md",
    dual_softmax: "nd md",
    attention_with_a_sink: "nd md md n",
    symmetrised: "nd nd nd",
    pairwise_network: "nd md dc",
    heads_that_talk: "nd md dd",
}
