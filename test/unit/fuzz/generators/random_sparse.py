"""Random einsums of up to four operands, of which any, and the result, may be block-sparse."""

import numpy as np

import kopt
from fuzz.arrays import HALVES, Array, random_sizes
from fuzz.cases import Case

_ELEMENTS = ("f64", "f32", "f32", "f32", *HALVES, "i32", "i64", "u8")
_BLOCKS = (1, 2, 3, 8, 16, 16, 17, 32, 64)
_MOST_BLOCKS = 4


def case(rng, room):
    letters, element = "mnkbe"[: rng.randint(2, 5)], rng.choice(_ELEMENTS)
    blocked = [letter for letter in letters if rng.random() > 0.35]

    def pattern(among, least):
        chosen = rng.sample(among, min(len(among), rng.choice((1, 2, 2, 2, 3, 0)) or least))
        is_packed = rng.random() > 0.4
        return "".join(
            x.upper() if is_packed and x in blocked and rng.random() < 0.8 else x for x in chosen
        )

    operands = [pattern(letters, 1) for _ in range(rng.choice((1, 2, 2, 2, 3, 4)))]
    result = pattern(sorted(set("".join(operands).lower())), 0)
    expression = f"{','.join(operands)}->{result}"
    sizes, blocks = random_sizes(rng, letters, room, may_be_long=False), {}
    for letter in (x for x in letters if x.upper() in expression):
        fitting = [n for n in _BLOCKS if n <= max(1, sizes[letter])]
        blocks[letter.upper()] = block = rng.choice(fitting)
        sizes[letter] = min(_MOST_BLOCKS, sizes[letter] // block) * block
    layouts, density = {}, rng.choice((1, 0.6, 0.6, 0.3, 0))
    for each in (*operands, result):
        if counts := [sizes[x.lower()] // blocks[x] for x in each if x.isupper()]:
            layouts[each] = np.random.default_rng(rng.getrandbits(16)).random(counts) < density

    def stored_shape(each):
        shape = [blocks.get(x) or sizes[x] for x in each]
        if each in layouts:
            shape.insert([x.isupper() for x in each].index(True), int(layouts[each].sum()))
        return shape

    def converted(convert, each, array):
        return convert(each, array, layouts[each], blocks) if each in layouts else array

    arrays = [Array.random(rng, element, stored_shape(each)) for each in operands]

    def run(target):
        given = (array.laid_out() for array in arrays)
        return [kopt.einsum(expression, *given, layouts=layouts, blocks=blocks, target=target)]

    def in_numpy(rounded):
        dense = [
            rounded(converted(kopt.sparse.unpack, each, array.exact()))
            for each, array in zip(operands, arrays, strict=True)
        ]
        return [converted(kopt.sparse.pack, result, np.einsum(expression.lower(), *dense))]

    live = {each: layout.astype(int).tolist() for each, layout in layouts.items()}
    text = "\n".join([f"{expression} {blocks} {live}", *map(str, arrays)])
    return Case(text, run, lambda: run("reference"), in_numpy)
