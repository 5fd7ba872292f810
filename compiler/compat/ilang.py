"""The module `ilang`."""

from ..component import Component, I, Tensor

__all__ = ["Component", "I", "Tensor", "i"]


def i(src: str) -> Component:
    return Component(src)
