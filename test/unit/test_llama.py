"""The example decoder against `transformers`. TEST_REAL_MODEL=1 also downloads and runs one."""

import json
import os
import runpy
import shutil
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch
from hugging_face import AutoConfig, AutoModelForCausalLM, load_model
from tokenizers import Tokenizer, models, pre_tokenizers

from kopt import Tensor, jit
from kopt.compat.tinygrad import GlobalCounters
from kopt.compiling.jobs import Job
from kopt.tools.bench import decoder

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "llama.py"))
Llama, main = EXAMPLE["Llama"], EXAMPLE["main"]
LAYERS = 3


def save_model(folder, dtype=torch.float32, **changes):
    torch.manual_seed(0)
    sizes = {"vocab_size": 99, "hidden_size": 48, "intermediate_size": 80, "eos_token_id": None}
    sizes |= {"num_hidden_layers": LAYERS, "num_attention_heads": 6, "num_key_value_heads": 2}
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model("llama", **sizes | changes))
    for name, parameter in model.named_parameters():
        torch.nn.init.normal_(parameter, mean="norm" in name, std=0.2)
    model.to(dtype).save_pretrained(folder, max_shard_size="100KB")
    tokenizer = Tokenizer(models.WordLevel({f"w{n}": n for n in range(99)}, "w0"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("model"))


def reference(folder, prompt, count):
    """The prompt's logits, and the greedy tokens that follow it."""
    model = load_model(folder, dtype=torch.float32)
    model.generation_config.eos_token_id = None
    with torch.no_grad():
        ids = torch.tensor([prompt])
        tokens = model.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=count)
        return model(ids).logits[0].numpy(), tokens[0, len(prompt) :].tolist()


def assert_matches(folder, prompt, monkeypatch):
    model, (logits, expected) = Llama(folder, len(prompt) + 50), reference(folder, prompt, 50)
    tokens = model.generate(prompt)
    first = next(tokens)
    with monkeypatch.context() as patch:
        patch.setattr(Job, "variant", lambda *_, **__: pytest.fail("a kernel was compiled"))
        assert [first, *islice(tokens, 49)] == expected
    error = np.abs(model.logits(model.read(Tensor(prompt), 0)).numpy() - logits).max()
    print(f"logits differ by {error:.1e}")
    assert error < 1e-3


@pytest.mark.parametrize("length", [1, 2, 70])
@pytest.mark.sampled
def test_logits_and_tokens(folder, length, monkeypatch):
    assert_matches(folder, list(range(5, 5 + length)), monkeypatch)


def test_bf16_weights_that_are_tied_and_have_biases(tmp_path, monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "numpy")
    changes = {"tie_word_embeddings": True, "attention_bias": True, "head_dim": 12}
    save_model(tmp_path, torch.bfloat16, rope_parameters={"rope_theta": 500.0}, **changes)
    assert_matches(tmp_path, [7, 8, 9, 3], monkeypatch)


@pytest.mark.skipif(not os.environ.get("TEST_REAL_MODEL"), reason="it downloads 270 MB")
def test_the_real_model(monkeypatch):
    folder = EXAMPLE["find_model"](EXAMPLE["DEFAULT_MODEL"])
    text = Tokenizer.from_file(str(folder / "tokenizer.json")).encode(decoder.TEXT * 3)
    assert_matches(folder, text.ids[:-6], monkeypatch)


def test_a_step_is_replayed_with_few_launches(folder, monkeypatch):
    model = Llama(folder, 20)
    tokens = model.generate([1, 2, 3])
    list(islice(tokens, 2))
    monkeypatch.setattr(jit, "_record", None)
    GlobalCounters.reset()
    assert len(list(tokens)) == 16
    assert GlobalCounters.kernel_count == 16 * (8 * LAYERS + 3)  # Besides those of the ops.


def test_text_is_streamed(folder, capsys):
    words = " ".join(f"w{token}" for token in [4, 5, 6, *reference(folder, [4, 5, 6], 5)[1]])
    main(["w4 w5 w6", "--model", str(folder), "--tokens", "5"])
    assert capsys.readouterr().out == words + "\n"
    main(["w4 w5 w6", "--model", str(folder), "--tokens", "20", "--temperature", "1000"])
    assert not capsys.readouterr().out.startswith(words)


def edited(folder, copy, name, **changes):
    path = shutil.copytree(folder, copy) / name
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    return copy


def test_a_folder_is_read_as_transformers_reads_it(folder, tmp_path):
    rope = {"rope_type": "default", "rope_theta": 3.0}
    copy = edited(folder, tmp_path / "copy", "config.json", rope_scaling=rope)
    (copy / "model.fp16.safetensors").write_text("not in the index")
    model, prompt = Llama(copy, 8), [7, 8, 9, 3]
    logits = model.logits(model.read(Tensor(prompt), 0)).numpy()
    assert np.abs(logits - reference(copy, prompt, 1)[0]).max() < 1e-3


def test_text_ends_at_any_end_token_of_the_generation_config(folder, tmp_path, capsys):
    first, second = reference(folder, [4, 5, 6], 2)[1]
    copy = edited(folder, tmp_path / "copy", "generation_config.json", eos_token_id=[0, second])
    main(["w4 w5 w6", "--model", str(copy), "--tokens", "5"])
    assert capsys.readouterr().out == f"w4 w5 w6 w{first}\n"


def test_mistakes_get_a_message(folder, tmp_path, capsys):
    save_model(tmp_path / "scaled", rope_parameters={"rope_type": "linear", "factor": 2.0})
    for model, prompt, cause in [
        (folder, "", "the prompt is empty"),
        (tmp_path, "w1", "tokenizer.json"),
        (tmp_path / "scaled", "w1", "no linear scaling"),
        (edited(folder, tmp_path / "q", "config.json", quantization_config={}), "w1", "quantiz"),
    ]:
        with pytest.raises(SystemExit):
            main([prompt, "--model", str(model)])
        assert cause in capsys.readouterr().err


def test_the_benchmark_runs(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(decoder, "PAUSE_SECONDS", 0)
    sizes = ["--prompt", "20", "--tokens", "3", "--rounds", "1"]
    decoder.main(["--model", str(folder), *sizes, "--json", str(path := tmp_path / "out.json")])
    rates = json.loads(path.read_text())["tokens_per_second"]
    assert len(rates) == 4 and all(rate > 0 for row in rates.values() for rate in row.values())
