"""The ops of `tensor` that kopt imports: xDSL's own, but for two whose verifiers misjudge `?`."""

from xdsl.dialects import tensor
from xdsl.dialects.builtin import DenseArrayBase, IndexType, TensorType, UnitAttr, i64
from xdsl.dialects.utils import DynamicIndexList
from xdsl.ir import Dialect
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import Pure, SingleBlockImplicitTerminator


@irdl_op_definition
class ReshapeOp(IRDLOperation):
    name = "tensor.reshape"

    source = operand_def(TensorType)
    shape = operand_def(TensorType)
    result = result_def(TensorType)

    traits = traits_def(Pure())
    assembly_format = "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)"


@irdl_op_definition
class PadOp(IRDLOperation):
    name = "tensor.pad"

    source = operand_def(TensorType)
    low = var_operand_def(IndexType)
    high = var_operand_def(IndexType)
    static_low = prop_def(DenseArrayBase.constr(i64))
    static_high = prop_def(DenseArrayBase.constr(i64))
    nofold = opt_prop_def(UnitAttr)
    region = region_def("single_block")
    result = result_def(TensorType)

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(Pure(), SingleBlockImplicitTerminator(tensor.YieldOp))
    assembly_format = tensor.PadOp.assembly_format
    custom_directives = (DynamicIndexList,)


Tensor = Dialect(
    "tensor",
    [
        *(tensor.EmptyOp, tensor.DimOp, tensor.CastOp, tensor.ExtractOp, tensor.FromElementsOp),
        *(tensor.CollapseShapeOp, tensor.ExpandShapeOp, ReshapeOp, tensor.ConcatOp),
        *(tensor.ExtractSliceOp, tensor.InsertSliceOp, PadOp, tensor.YieldOp),
    ],
)
