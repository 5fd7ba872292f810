# RUN: kopt %s:scale -D WIDTH=4 | filecheck %s --check-prefix DEFAULT
# DEFAULT: @scale(%x: !graph.tensor<[4], f32>, %y: !graph.tensor<[4], f32> {kopt.out})
# DEFAULT: arith.constant 2.000000e+00 : f32
# DEFAULT-NOT: math.tanh

# RUN: kopt %s:scale -D WIDTH=EIGHT -D FACTOR=-0.5 -D MODE=Mode.SQUASH \
# RUN:   | filecheck %s --check-prefix GIVEN
# GIVEN: @scale(%x: !graph.tensor<[8], f32>,
# GIVEN: arith.constant -5.000000e-01 : f32
# GIVEN-NOT: scf.if
# GIVEN: math.tanh

import kopt.intent.language as I
from kopt import intent

EIGHT = 8


class Mode(I.Enum):
    PLAIN = 0
    SQUASH = 1


@intent.kernel
def scale(
    x: I.In[I.f32, ("WIDTH",)],
    y: I.Out[I.f32, ("WIDTH",)],
    WIDTH: I.Constexpr[int],
    FACTOR: I.Constexpr[float] = 2.0,
    MODE: I.Constexpr[Mode] = Mode.PLAIN,
):
    scaled = x[:] * FACTOR
    if MODE == Mode.SQUASH:
        scaled = I.tanh(scaled)
    y[:] = scaled
