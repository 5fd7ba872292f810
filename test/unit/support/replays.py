"""Telling a replay from a plain call, which a function cannot do without staying plain."""

from kopt import jit


class counted(jit):
    plain_calls = 0

    def _record(self, *arguments, **keywords):
        self.plain_calls += 1
        return super()._record(*arguments, **keywords)


def of_formula(parameters, formula, **names):
    """`eval` inside the function would keep it plain."""
    return counted(eval(f"lambda {parameters}: {formula}", names))
