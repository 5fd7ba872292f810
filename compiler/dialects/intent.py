"""The `intent` dialect: what an Intent kernel says that `graph` and `scf` do not.

A record or a tuple is one value for each of its fields, named after the field.
"""

from typing import ClassVar

from xdsl.ir import Dialect
from xdsl.irdl import irdl_op_definition

from .graph.scan import ChunkedOp


@irdl_op_definition
class RegionFoldOp(ChunkedOp):
    """`I.region_fold`, with its helpers inlined.

    ```
    %total = intent.region_fold %x axis 0 as chunk identity(%zero)
        summarize(%part) {...} combine(%earlier, %later) {...}
    ```
    """

    name = "intent.region_fold"

    STAGE_COUNTS: ClassVar = (2,)


@irdl_op_definition
class RegionScanOp(ChunkedOp):
    """`I.region_scan`, with its helpers inlined. It is written like `graph.scan`."""

    name = "intent.region_scan"

    STAGE_COUNTS: ClassVar = (4,)


Intent = Dialect("intent", [RegionFoldOp, RegionScanOp])
