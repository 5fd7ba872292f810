"""Small models, and one use of each named op. As a script, it has MLIR's tools print them again."""

import subprocess
import sys
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

from kopt.dialects.linalg.layouts import LAYOUTS

FOLDER = Path(__file__).parent / "exported"


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.norm = nn.Embedding(11, 8), nn.LayerNorm(8)
        self.qkv, self.out = nn.Linear(8, 24), nn.Linear(8, 8)

    def forward(self, tokens):
        x = self.embed(tokens)
        q, k, v = (
            each.unflatten(2, (2, 4)).transpose(1, 2) for each in self.qkv(self.norm(x)).split(8, 2)
        )
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        return x + functional.gelu(self.out(mixed.transpose(1, 2).flatten(2)))


class Attention(nn.Module):
    def forward(self, x):
        return (x @ x.transpose(2, 3) / 4).softmax(3) @ (x + 1)


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.down, self.up = nn.Conv2d(2, 4, 4, 2, 1), nn.ConvTranspose2d(4, 3, 2, 2)

    def forward(self, x):
        return torch.cat([self.up(self.down(x).tanh()), x], 1)[:, ::2, 1:].flip(3)


def cnn():
    return nn.Sequential(
        *(nn.Conv2d(2, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(3, 2, 1)),
        *(nn.Conv2d(4, 4, 3, padding=2, dilation=2, groups=4), nn.Conv2d(4, 6, 1, groups=2)),
        *(nn.AvgPool2d(2), nn.Flatten(), nn.Linear(24, 3)),
    )


def mlp():
    layers = nn.Linear(12, 7), nn.ReLU(), nn.Linear(7, 3)
    return nn.Sequential(nn.Flatten(), *layers, nn.LogSoftmax(1))


MODELS = {
    "mlp": (mlp, (3, 4)),
    "cnn": (cnn, (2, 9, 8)),
    "unet": (UNet, (2, 6, 4)),
    "attention": (Attention, (2, 300, 16)),
    "block": (Block, (5,)),
}
"""Each with the shape of one sample. All but the U-Net take any number of them."""


def model(name):
    """Its weights follow from no generator, whose numbers might change."""
    made = MODELS[name][0]().eval()
    for number, weight in enumerate(made.parameters(), 1):
        weight.data = (torch.arange(weight.numel()) * 0.7 + number).sin().view_as(weight) / 2
    return made


def samples(name, count):
    shape = (2 if name == "unet" else count, *MODELS[name][1])
    seeded = torch.Generator().manual_seed(count)
    if name == "block":
        return torch.randint(11, shape, generator=seeded)
    return torch.randn(shape, generator=seeded)


SIZES = dict(zip("nbcfgmijkdhwDHW", (2, 2, 3, 4, 2, 2, 5, 4, 3, 2, 3, 4, 3, 2, 2), strict=True))
STRIDES, DILATIONS = {"d": 1, "h": 2, "w": 3}, {"d": 2, "h": 3, "w": 1}


def named(name):
    """A function of that one op, and its arguments' shapes."""
    source, other, result, _ = LAYOUTS[name]
    sliding = [x for x in source if x in STRIDES] if name.count("_") > 1 else []
    steps = ", ".join(
        f"{key} = dense<{[each[x] for x in sliding]}> : tensor<{len(sliding)}xi64>"
        for key, each in (("strides", STRIDES), ("dilations", DILATIONS))
        if sliding
    )
    shapes = [[SIZES[x] for x in letters] for letters in (source, other, result)]
    shapes[0] = [12 if x in STRIDES else SIZES[x] for x in source]
    element = "i8" if name.endswith("unsigned") else "f32"
    x, w, y = (f"tensor<{'x'.join([*map(str, shape), element])}>" for shape in shapes)
    text = f"""func.func @{name}(%x: {x}, %w: {w}, %y: {y}) -> {y} {{
      %z = {name} {{{steps}}} ins(%x, %w : {x}, {w}) outs(%y : {y}) -> {y}
      return %z : {y}
    }}"""
    return text, shapes


def main(mlir_opt):
    from torch_mlir import fx

    for name in MODELS:
        batch = None if name == "unet" else ({0: torch.export.Dim.AUTO},)
        module = fx.export_and_import(
            model(name), samples(name, 2), output_type="linalg-on-tensors", dynamic_shapes=batch
        )
        (FOLDER / f"{name}.mlir").write_text(module.operation.get_asm())
        if name in ("cnn", "unet"):
            generic = module.operation.get_asm(print_generic_op_form=True)
            (FOLDER / f"{name}.generic.mlir").write_text(generic)
    command = [mlir_opt, "--split-input-file", "--linalg-generalize-named-ops"]
    text = "\n// -----\n".join(named(name)[0] for name in LAYOUTS)
    (FOLDER / "named.mlir").write_text(subprocess.check_output(command, input=text, text=True))


if __name__ == "__main__":
    main(sys.argv[1])
