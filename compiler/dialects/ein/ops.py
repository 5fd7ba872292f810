"""The `ein` dialect: one op for each einsum string, schedule included."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import StringAttr, TensorType
from xdsl.ir import Attribute, Dialect, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from ...errors import Error, counted
from ..assembly import require
from ..directives import Known
from .rules import check_expression
from .syntax import Expression, parse_expression


@irdl_op_definition
class ExprOp(IRDLOperation):
    """One einsum expression: `%y = ein.expr "+ij~i | j:16 | ijj'" %x : tensor<?xf32>`."""

    name = "ein.expr"

    inputs = var_operand_def(TensorType)
    text = prop_def(StringAttr)
    result = result_def(TensorType)

    traits = traits_def(Pure())
    assembly_format = "$text $inputs attr-dict `:` type($result) custom<Known>(type(operands))"
    custom_directives = (Known,)

    def __init__(self, text: str, inputs: Sequence[SSAValue], result_type: Attribute) -> None:
        super().__init__(
            operands=[inputs], properties={"text": StringAttr(text)}, result_types=[result_type]
        )

    @property
    def expression(self) -> Expression:
        return parse_expression(self.text.data)

    def verify_(self) -> None:
        try:
            expression = self.expression
            require(
                len(self.inputs) == len(expression.operands),
                f"the expression takes {counted(len(expression.operands), 'operand')}, "
                f"got {len(self.inputs)}",
            )
            owners = [value.owner for value in self.inputs]
            check_expression(
                expression, [op.expression if isinstance(op, ExprOp) else None for op in owners]
            )
        except Error as error:
            raise VerifyException(f"in this expression:\n{error}") from None
        patterns = (*expression.operands, expression.result)
        for value, pattern in zip((*self.inputs, self.result), patterns, strict=True):
            assert isinstance(value.type, TensorType)
            require(
                value.type.get_num_dims() == len(pattern.text),
                f"pattern '{pattern.text or '.'}' does not have the rank of {value.type}",
            )


Ein = Dialect("ein", [ExprOp])
