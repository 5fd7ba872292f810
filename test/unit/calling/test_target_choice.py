"""Targets' options, and the target that a call takes when none is named."""

from dataclasses import dataclass, field
from unittest.mock import Mock

import numpy as np
import pytest

import kopt
from kopt.runtime.settings import find_target, target_for
from kopt.targets import TARGETS, NumPy, parse_target
from kopt.targets.devices import DeviceArray

NEGATE = kopt.Component("-i~i")


@dataclass(frozen=True)
class Toy(NumPy):
    name = "toy"

    fast: bool = False
    rows: int = 8
    chip: str = field(default="small", metadata={"choices": ("small", "Large")})

    def passes(self, chunk, form):
        return NumPy().passes(chunk, form)


@pytest.fixture(autouse=True)
def _toy(monkeypatch):
    monkeypatch.setitem(TARGETS, "toy", Toy)
    yield
    parse_target.cache_clear()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("toy", Toy()),
        (" toy { } ", Toy()),
        ("toy{fast}", Toy(fast=True)),
        ("toy{fast=False}", Toy()),
        ("toy{fast=true rows=16}", Toy(fast=True, rows=16)),
        ("toy{rows = 3, chip=large}", Toy(rows=3, chip="Large")),
    ],
)
def test_options_follow_the_name(text, expected, monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", text)
    assert find_target(text) == find_target(None) == expected
    assert kopt.compile(NEGATE, text)([1]) == -1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("abacus{fast}", "there is no target 'abacus{fast}': use 'c' or"),
        ("toy{fast", "there is no target"),
        ("toy{slow}", "toy has no option 'slow': it has fast, rows, chip"),
        ("toy{is_default}", "no option 'is_default'"),
        ("numpy{fast}", "no option 'fast': it has none"),
        ("toy{fast=1}", "fast takes true or false, not '1'"),
        ("toy{chip=huge}", "chip takes small or large, not 'huge'"),
        *((f"toy{{rows{n}}}", "rows takes a positive integer") for n in ("", "=0", "=-1", "=1.5")),
        (["c"], "there is no target"),
    ],
)
def test_bad_options_are_named(text, message):
    for run in (
        lambda: kopt.compile(NEGATE, text),
        lambda: kopt.ops.softmax(np.ones(2), target=text),
    ):
        with pytest.raises(kopt.Error, match=message):
            run()


def test_what_a_users_own_target_emits_is_not_kept(cache):
    """Its code may have changed by the next process."""
    assert kopt.compile(NEGATE, "toy")([1]) == -1
    assert not cache.exists()


@pytest.mark.parametrize("device", ["triton", "tenstorrent"])
def test_only_a_default_target_follows_the_inputs(device, monkeypatch):
    host, tensor = np.ones(1), Mock(DeviceArray, target=device)
    assert target_for([host], find_target(None)).name == "c"
    for name in (None, device):
        assert target_for([host, tensor], find_target(name)).name == device
    monkeypatch.setenv("KOPT_TARGET", "numpy")
    for name in (None, "c"):
        with pytest.raises(kopt.Error, match=f"use the target {device}"):
            target_for([host, tensor], find_target(name))
