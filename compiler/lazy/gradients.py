"""`requires_grad`, `grad`, `detach` and `backward`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..errors import BadTypeError, Error
from ..frontends.lazy.history import History, Leaf
from ..frontends.lazy.storage import caller, locate_site
from ..frontends.lazy.views import View
from ..runtime.rules import Rule
from .backward import Backward
from .dtypes import kind_of
from .indexing import Indexing
from .pullbacks import differentiated
from .realize import lock
from .tracing import tracing

if TYPE_CHECKING:
    from typing_extensions import Self


def _refusal(problem: str, kind: type[Error] = Error) -> Error:
    return kind(problem, locate_site(caller()))


def _set_grad(leaf: Leaf, grad: Any) -> None:
    if trace := tracing.get():
        trace.grads.setdefault(leaf, leaf.grad)
    leaf.grad = grad


class Gradients(Indexing):
    def __init__(self, data: Any, dtype: Any = None, requires_grad: bool = False) -> None:
        """A copy of an array, of nested lists, or of a number. Integers must fit the dtype."""
        super().__init__(data, dtype)
        self._requiring(requires_grad)

    def _requiring(self, requires_grad: bool) -> Self:
        if requires_grad:
            self.requires_grad = True
        return self

    def _own_leaf(self) -> Leaf | None:
        """A view of a leaf is no leaf, and neither is one that a gradient was written into."""
        leaf = self._storage.leaf
        if not leaf or self._is_detached or isinstance(self._storage.history, History):
            return None
        return leaf if self._view == View.whole(leaf.shape) else None

    def _made_leaf(self) -> Leaf:
        if leaf := self._own_leaf():
            return leaf
        if kind_of(self.dtype) != 2:
            raise _refusal(f"only floats have gradients, and not {self.dtype}", BadTypeError)
        if self._is_detached:  # Its base must stay as it is.
            copy = self._copy()
            vars(self).pop("_moved", None)
            del self._is_detached
            self._storage, self._view = copy._storage, copy._view
        storage = self._storage
        if storage.history or not self._view.covers(storage.shape):
            raise _refusal(
                "this tensor is a view, or was computed from one with requires_grad, so it cannot "
                "have a gradient of its own: use its .detach()"
            )
        storage.settle(self._is_strict)
        storage.leaf = Leaf(self.shape)
        return storage.leaf

    @property
    def requires_grad(self) -> bool:
        """Whether a gradient flows to this tensor, or through it."""
        return self._storage.history is not None and not self._is_detached

    @requires_grad.setter
    def requires_grad(self, is_required: bool) -> None:
        if bool(is_required) != self.requires_grad:
            leaf = self._made_leaf()
            leaf.is_frozen, self._storage.history = not is_required, leaf if is_required else None

    @property
    def grad(self) -> Any:
        """The sum of the gradients that `backward` has given this leaf, or None."""
        return leaf.grad if (leaf := self._own_leaf()) else None

    @grad.setter
    def grad(self, grad: Any) -> None:
        if grad is None:
            if leaf := self._own_leaf():
                _set_grad(leaf, None)
            return
        if not isinstance(grad, Gradients):
            raise _refusal(f"a grad is a Tensor or None, not {type(grad).__name__}", BadTypeError)
        if grad.shape != self.shape or grad.dtype != self.dtype:
            raise _refusal(f"{grad} cannot be the grad of {self}")
        _set_grad(self._made_leaf(), grad.detach() if grad.requires_grad else grad)

    def detach(self) -> Self:
        """The same values, through which no gradient flows.

        It shares this tensor's memory, unless that was computed from one with `requires_grad`.
        """
        if self.requires_grad and isinstance(self._storage.history, History):
            return self._computed(self._read().detached())  # Sharing would keep the history alive.
        return self._alias()

    def _seed(self, gradient: Any) -> Gradients:
        if gradient is None:
            if self.numel() != 1:
                raise _refusal(f"backward needs a gradient for a tensor of shape {self.shape}")
            gradient = self._scalar(1, self.dtype)._told().expand(self.shape)
        seed = gradient if isinstance(gradient, Gradients) else type(self)(gradient, self.dtype)
        if seed.shape != self.shape:
            raise _refusal(f"a gradient of shape {seed.shape} does not fit the shape {self.shape}")
        return seed.detach().expand(self.shape).cast(self.dtype)

    def backward(self, gradient: Any = None, retain_graph: bool = False) -> None:
        """Add the gradient of `(self * gradient).sum()` to the `grad` of each leaf it comes from.

        The graph lasts until a leaf is written, or without `retain_graph` a jitted call ends.
        """
        if not (root := self._history()):
            raise _refusal(
                "this tensor was not computed from one with requires_grad, so it has no gradient. "
                "A grad is such a tensor: kopt does not compute second derivatives"
            )
        with lock:
            seed, backward = self._seed(gradient), Backward(root, type(self))
            for leaf, new in backward.gradients(seed).items():
                if leaf.grad is None:
                    _set_grad(leaf, new)
                else:
                    leaf.grad.assign(leaf.grad + new)
            storage = self._storage
            if backward.value and storage.definition and storage.history is root:
                storage.define(backward.value)  # So that one forward serves both.
        if (trace := tracing.get()) and not retain_graph:
            trace.spent += [each for each in backward.histories if each.born > trace.began]

    def _needs_gradient(self) -> bool:
        return self.requires_grad

    @classmethod
    def _differentiated(cls, rule: Rule, inputs: Sequence[Any]) -> Sequence[Any]:
        return differentiated(rule, inputs)
