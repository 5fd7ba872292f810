"""The named products, convolutions and poolings, each as the letters of its operands' axes."""

from __future__ import annotations

from typing import NamedTuple

SLIDING = "dhw"
"""A window slides along the input's axes with these letters. Capitals run within it."""


class Layout(NamedTuple):
    source: str
    other: str
    """A second factor, or a window of which only the shape counts."""
    result: str
    pooling: str | None = None


def _within(letters: str) -> str:
    return "".join(x.upper() if x in SLIDING else x for x in letters)


def _convolution(name: str) -> Layout:
    *_, source, filters = name.split("_")
    channels = "f" if "f" in filters else "c"
    return Layout(source, _within(filters), source.replace("c", channels) + "m" * ("m" in filters))


def _pooling(name: str) -> Layout:
    _, source, how = name.split("_", 2)
    return Layout(source, "".join(x.upper() for x in source if x in SLIDING), source, how)


_CONVOLUTIONS = """
    conv_1d_ncw_fcw conv_1d_nwc_wcf conv_2d_nchw_fchw conv_2d_nhwc_fhwc conv_2d_nhwc_hwcf
    conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw conv_2d_nhwgc_gfhwc conv_3d_ncdhw_fcdhw
    conv_3d_ndhwc_dhwcf depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wc depthwise_conv_1d_nwc_wcm
    depthwise_conv_2d_nchw_chw depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwcm
    depthwise_conv_3d_ncdhw_cdhw depthwise_conv_3d_ndhwc_dhwc depthwise_conv_3d_ndhwc_dhwcm
"""
_POOLINGS = """
    pooling_ncw_max pooling_ncw_sum pooling_nchw_max pooling_nchw_sum pooling_nwc_max
    pooling_nwc_max_unsigned pooling_nwc_min pooling_nwc_min_unsigned pooling_nwc_sum
    pooling_nhwc_max pooling_nhwc_max_unsigned pooling_nhwc_min pooling_nhwc_min_unsigned
    pooling_nhwc_sum pooling_ndhwc_max pooling_ndhwc_min pooling_ndhwc_sum
"""
_BY_NAME = {
    "dot": Layout("k", "k", ""),
    "matvec": Layout("ik", "k", "i"),
    "vecmat": Layout("k", "kj", "j"),
    "batch_matvec": Layout("bik", "bk", "bi"),
    "batch_vecmat": Layout("bk", "bkj", "bj"),
    **{f"conv_{len(x)}d": Layout(x, x.upper(), x) for x in ("w", "hw", "dhw")},
    **{name: _convolution(name) for name in _CONVOLUTIONS.split()},
    **{name: _pooling(name) for name in _POOLINGS.split()},
}
LAYOUTS = {f"linalg.{name}": layout for name, layout in _BY_NAME.items()}
