"""The enums of `linalg`."""

from xdsl.ir import Data
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer


class _Keyword(Data[str]):
    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        with parser.in_angle_brackets():
            return parser.parse_identifier()

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


@irdl_attr_definition
class IteratorTypeAttr(_Keyword):
    """`#linalg.iterator_type<parallel>`, or `<reduction>`."""

    name = "linalg.iterator_type"


@irdl_attr_definition
class TypeFnAttr(_Keyword):
    """How a product converts integers: `#linalg.type_fn<cast_signed>`, or `<cast_unsigned>`."""

    name = "linalg.type_fn"
