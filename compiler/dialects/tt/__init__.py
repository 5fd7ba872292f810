"""The `tt` dialect."""

from xdsl.ir import Dialect

Tt = Dialect("tt", [], [])
