"""`python -m kopt.tools.bench.first_calls`: the seconds to compile and call once, from cold."""

from .measure import first_call_seconds

ROWS = (
    "matmul km,kn 1024x1024x1024 f32",
    "attention formula 8x2048x64 f32",
    "layer norm 4096x1024 f32",
    "sin, cos and pow 4096x1024 f32",
)


def main() -> None:
    print("| Program | kopt | `torch.compile` |\n|---|--:|--:|")
    for row in ROWS:
        ours, theirs = (first_call_seconds(row, name) for name in ("kopt", "torch.compile"))
        print(f"| {row} | {ours:.1f} | {theirs:.1f} |", flush=True)


if __name__ == "__main__":
    main()
