"""The hand-written Python that generated code calls: only the functions that it uses go in."""

from ..writer import functions_called

_FUNCTIONS = {
    "window_is_inside": """
@triton.jit
def window_is_inside(fault, site, first, last, count, extent):
    is_filled = tl.cast(count, tl.int64) > 0
    starts_inside = is_inside(fault, site, first, extent, is_filled)
    return tl.where(is_filled, is_inside(fault, site, last, extent, starts_inside), True)
""",
    "is_inside": '''
@triton.jit
def is_inside(fault, site, index, extent, is_wanted=True):
    """Where an index is wanted and in range. One that is only wanted is left in `fault`."""
    index = tl.cast(index, tl.int64)
    is_valid = (index >= 0) & (index < extent)
    index, has_failed = tl.broadcast(index, ~is_valid & is_wanted)
    tl.store(fault + 2 * site + 0 * index, index, mask=has_failed)
    tl.store(fault + 2 * site + 0 * index + 1, extent + 1, mask=has_failed)
    return tl.where(is_valid, is_wanted, False)
''',
    "is_dense": """
def is_dense(tensor, axis):
    return tensor.stride(axis) == 1 or tensor.shape[axis] == 1 or tensor.numel() == 0
""",
    "raise_any": """
def raise_any(fault):
    if is_captured(fault):  # As in torch, a replay that fails a check ends the process's GPU work.
        return torch._assert_async((fault[1:, 1] == 0).all())
    for site, (index, flag) in enumerate(fault.tolist()):
        if site and flag:
            raise Fault(site, index, flag - 1)
""",
    "read_back": """
def read_back(value):
    if is_captured(value):
        raise Waits("the host needs a value from the GPU, so a CUDA graph cannot capture this call")
    return value.item() if hasattr(value, "item") else value
""",
    "is_captured": """
def is_captured(tensor):
    return getattr(tensor, "is_cuda", False) and torch.cuda.is_current_stream_capturing()
""",
    "place_and_number": '''
def place_and_number(value, kind, may_change):
    """A scalar goes by value, unless it is on the GPU: to read it back would wait."""
    if not getattr(value, "is_cuda", False):
        return None, kind(value)
    return value.clone() if may_change else value, kind(0)
''',
    "on_its_device": '''
def on_its_device(run):
    """Triton launches on the current device, wherever the tensors are."""

    @functools.wraps(run)
    def launch(*arguments, **keywords):
        given = (*arguments, *keywords.values())
        values = [x for item in given for x in (item if type(item) in (list, tuple) else [item])]
        devices = {x.device for x in values if getattr(x, "is_cuda", False)}
        assert len(devices) <= 1, f"the tensors are on {devices}"
        with torch.cuda.device(devices.pop() if devices else -1):
            return run(*arguments, **keywords)

    return launch
''',
    "kind_of_call": '''
def kind_of_call(device, work, arguments):
    """Triton compiles anew for what 16 divides, and a winner may then need more shared memory."""
    numbers = (x.data_ptr() if hasattr(x, "data_ptr") else x for x in arguments)
    return hash((device, work.bit_length(), *(x % 16 == 0 for x in numbers if isinstance(x, int))))
''',
    "grid_of": '''
def grid_of(programs, warps):
    """HIP counts a grid's threads in 32 bits, and CUDA its programs in 31."""
    most = (2**32 - 1) // (64 * warps) if torch.version.hip else 2**31 - 1
    if programs > most:
        raise triton.OutOfResources(programs, most, "programs")
    return (programs,)
''',
    "Waits": '''
class Waits(RuntimeError):
    """A call that would wait for the GPU, where it may not."""
''',
    "Fault": '''
class Fault(IndexError):
    """A check failed. The arguments are its number, the index and the extent."""
''',
    "max_along": '''
@triton.jit
def max_along(x, axis: tl.constexpr):
    """Unlike `tl.max`, it keeps NaN."""
    return tl.reduce(x, axis, maximum)
''',
    "min_along": '''
@triton.jit
def min_along(x, axis: tl.constexpr):
    """Unlike `tl.min`, it keeps NaN."""
    return tl.reduce(x, axis, minimum)
''',
    "product_along": """
@triton.jit
def product_along(x, axis: tl.constexpr):
    return tl.reduce(x, axis, multiply)
""",
    "maximum": """
@triton.jit
def maximum(a, b):
    return tl.maximum(a, b, propagate_nan=tl.PropagateNan.ALL)
""",
    "minimum": """
@triton.jit
def minimum(a, b):
    return tl.minimum(a, b, propagate_nan=tl.PropagateNan.ALL)
""",
    "multiply": """
@triton.jit
def multiply(a, b):
    return a * b
""",
    "round_down": '''
@triton.jit
def round_down(x):
    """On NVIDIA's cards `tl.floor` takes a subnormal for 0."""
    whole = tl.floor(x)
    return tl.where(whole > x, whole - 1, whole)
''',
    "round_to_tf32": '''
@triton.jit
def round_to_tf32(x):
    """To nearest, ties to even. Tensor cores would cut the last 13 bits off."""
    bits = x.to(tl.int32, bitcast=True)
    rounded = (bits + 0xFFF + ((bits >> 13) & 1)) & -0x2000
    return tl.where(tl.abs(x) < 3.4011621e38, rounded.to(tl.float32, bitcast=True), x)
''',
    "floor_divide": """
@triton.jit
def floor_divide(a, b):
    quotient = a // nonzero(b)
    return quotient - ((quotient * b != a) & ((a < 0) != (b < 0))).to(quotient.dtype)
""",
    "nonzero": '''
@triton.jit
def nonzero(divisor):
    """The compiler would take a division as proof that it is not 0, also in masked lanes."""
    return tl.where(divisor == 0, divisor + 1, divisor)
''',
    "integer_power": """
@triton.jit
def integer_power(base, exponent):
    base, exponent = tl.broadcast(base, exponent)
    power = tl.where((exponent < 0) & (base != 1) & (base != -1), 0, 1).to(base.dtype)
    for _ in range(base.dtype.primitive_bitwidth):
        power = tl.where((exponent & 1) != 0, power * base, power)
        base, exponent = base * base, exponent >> 1
    return power
""",
    "load_once": '''
@triton.jit
def load_once(at, bits: tl.constexpr):
    """The bits at `at`. With `tl.load` each thread reads for itself, and they may disagree."""
    if bits.primitive_bitwidth >= 32:
        found = tl.atomic_or(at.to(tl.pointer_type(bits), bitcast=True), 0)
    else:
        address = at.to(tl.int64, bitcast=True)
        word, shift = (address & -4).to(tl.pointer_type(tl.uint32)), (address & 3).to(tl.uint32) * 8
        found = (tl.atomic_or(word, 0) >> shift).to(bits)
    return found
''',
    "compare_and_swap": '''
@triton.jit
def compare_and_swap(at, old, new, bits: tl.constexpr):
    """Whether `at` held `old`, and now holds `new`. A narrow element is part of its word."""
    old, new = old.to(bits, bitcast=True), new.to(bits, bitcast=True)
    if bits.primitive_bitwidth >= 32:
        word = at.to(tl.pointer_type(bits), bitcast=True)
    else:
        address = at.to(tl.int64, bitcast=True)
        word, shift = (address & -4).to(tl.pointer_type(tl.uint32)), (address & 3).to(tl.uint32) * 8
        ones = tl.full((), (1 << bits.primitive_bitwidth) - 1, tl.uint32)
        others = (tl.atomic_or(word, 0) | (ones << shift)) ^ (ones << shift)
        old, new = others | (old.to(tl.uint32) << shift), others | (new.to(tl.uint32) << shift)
    return tl.atomic_cas(word, old, new) == old
''',
}
"""Each comes before those that it calls."""

NAMES = tuple(_FUNCTIONS)
_IMPORTS = "import functools\n\nimport torch\nimport triton\nimport triton.language as tl\n"


def support_for(code: str) -> str:
    text = functions_called(code, _FUNCTIONS)
    libdevice = "from triton.language.extra import libdevice\n" * ("libdevice." in code)
    return f"{_IMPORTS}{libdevice}{text}"
