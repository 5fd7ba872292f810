"""The names of tt-metal's compute API, as of ttnn 0.81. They change often, so all stand here."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...dialects.tt.hardware import FUNCTIONS, MONOIDS, OWN


class Call(NamedTuple):
    """`text` has a `{}` for each argument: the sources, the register that it sets, the scalars."""

    header: str | None
    """None for one of kopt's own."""
    text: str
    floats: int = 0
    """How many of its last arguments are floats."""

    @property
    def name(self) -> str:
        return re.split("[<(]", self.text)[0]


_CORE, _BINARY, _SCALAR = "compute_kernel_api", "eltwise_binary_sfpu", "binop_with_scalar"
_UNARY_HEADERS = {
    **dict.fromkeys(("abs", "exp2", "log", "tanh"), _CORE),
    **dict.fromkeys(("asin", "cos", "sin"), "eltwise_unary/trigonometry"),
    **{name: f"eltwise_unary/{name}" for name in ("exp", "log1p", "negative", "sqrt")},
    "erfc": "eltwise_unary/erf_erfc",
}
_BINARY_NAMES = {
    **{name: name for name in ("add", "sub", "mul", "div", "eq", "ne", "lt", "le", "gt", "ge")},
    "pow": "power",
}

INITS = {
    **{name: Call(header, f"{name}_tile_init()") for name, header in _UNARY_HEADERS.items()},
    **{ours: Call(_BINARY, f"{name}_binary_tile_init()") for ours, name in _BINARY_NAMES.items()},
    "erf": Call("eltwise_unary/erf_erfc", "erf_tile_init<false>()"),
    "floor": Call("eltwise_unary/rounding", "rounding_op_tile_init()"),
    "transpose": Call("transpose_dest", "transpose_dest_init<DST_ACCUM_MODE>()"),
    "scalar": Call(f"eltwise_unary/{_SCALAR}", "binop_with_scalar_tile_init()"),
    "fill": Call("eltwise_unary/fill", "fill_tile_init()"),
    **dict.fromkeys((OWN, "where"), Call(None, "kopt::vector_init()")),
    "copy": Call("tile_move_copy", "copy_init({})"),
    **dict.fromkeys(("matmul", "matmul_transposed"), Call("matmul", "matmul_init({}, {}, {})")),
}

CONFIGURATIONS = {
    "all": Call("compute_kernel_hw_startup", "compute_kernel_hw_startup({}, {}, {})"),
    "unpack": Call("reconfig_data_format", "reconfig_data_format({}, {})"),
    "pack": Call("reconfig_data_format", "pack_reconfig_data_format({})"),
}

_TEXTS = {
    **{name: f"{name}_tile({{}})" for name in (*_UNARY_HEADERS, "floor")},
    **{ours: f"{name}_binary_tile({{}}, {{}}, {{}})" for ours, name in _BINARY_NAMES.items()},
    **{f"{n}_scalar": f"{n}_unary_tile({{}}, kopt::bits({{}}))" for n in ("add", "sub", "mul")},
    "erf": "erf_tile<false>({})",
    "transpose": "transpose_dest<DST_ACCUM_MODE>({})",
    "where": "kopt::where({}, {}, {}, {})",
    "fill": "fill_tile({}, {})",
    "move": "kopt::move({}, {})",
    "mask": "kopt::mask({}, {}, {}, {})",
    **{name: f"kopt::merge<Monoid::{name}>({{}}, {{}}, {{}})" for name in ("max", "min")},
    **{n: f"kopt::{n}({{}})" for n in ("round_bf16", "round_f16", "spread_down", "spread_across")},
    **{name: f"kopt::{name}({{}}, {{}})" for name in ("iota_down", "iota_across")},
    **{
        f"{monoid}_{way}": f"kopt::{way}<Monoid::{monoid}>({{}})"
        for monoid in MONOIDS
        for way in ("down", "across")
    },
}
APPLICATIONS = {
    name: Call(INITS[function.init].header, _TEXTS[name], function.scalars)
    for name, function in FUNCTIONS.items()
}

QUEUES = {
    "tt.reserve": Call("cb_api", "cb_reserve_back({}, {})"),
    "tt.push": Call("cb_api", "cb_push_back({}, {})"),
    "tt.wait": Call("cb_api", "cb_wait_front({}, {})"),
    "tt.pop": Call("cb_api", "cb_pop_front({}, {})"),
}
PHASES = {
    "tt.acquire": [Call("reg_api", "tile_regs_acquire()")],
    "tt.commit": [Call("reg_api", "tile_regs_commit()"), Call("reg_api", "tile_regs_wait()")],
    "tt.release": [Call("reg_api", "tile_regs_release()")],
}

COPY = Call("tile_move_copy", "copy_tile({}, {}, {})")
MATMUL = Call("matmul", "matmul_tiles({}, {}, {}, {}, {})")
PACK = Call("pack", "pack_tile<true>({}, {}, {})")
