"""The example decoder against `transformers`. TEST_REAL_MODEL=1 also downloads and runs one."""

import json
import os
import runpy
import shutil
from itertools import islice
from pathlib import Path

import gguf
import numpy as np
import pytest
import torch
from support.hugging_face import AutoConfig, AutoModelForCausalLM, load_model
from tokenizers import Tokenizer, models, pre_tokenizers

from kopt import jit
from kopt.compat.tinygrad import GlobalCounters
from kopt.compiling.jobs import Job
from kopt.tools.bench import decoder

EXAMPLE = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "llama.py"))
Llama, main = EXAMPLE["Llama"], EXAMPLE["main"]
LAYERS = 3


def save_model(folder, dtype=torch.float32, **changes):
    torch.manual_seed(0)
    sizes = {"vocab_size": 99, "hidden_size": 96, "intermediate_size": 160, "eos_token_id": None}
    sizes |= {"num_hidden_layers": LAYERS, "num_attention_heads": 6, "num_key_value_heads": 2}
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model("llama", **sizes | changes))
    for name, parameter in model.named_parameters():
        torch.nn.init.normal_(parameter, mean="norm" in name, std=0.15)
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
    error = np.abs(model.logits(model.begin(prompt)).numpy() - logits).max()
    print(f"logits differ by {error:.1e}")
    assert error < 1e-3


@pytest.mark.parametrize("length", [1, 2, 70])
@pytest.mark.sampled
@pytest.mark.slow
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
    text = Tokenizer.from_file(str(folder / "tokenizer.json")).encode(decoder.public_text()[:300])
    assert_matches(folder, text.ids[:-6], monkeypatch)


@pytest.mark.parametrize(
    ("format", "launches"),
    [(None, 18 * LAYERS + 7), pytest.param("q4_0", 20 * LAYERS + 8, marks=pytest.mark.slow)],
)
def test_a_step_is_replayed_with_few_launches(folder, format, launches, monkeypatch):
    monkeypatch.setenv("KOPT_THREADS", "2")
    model = Llama(folder, 20, format)
    tokens = model.generate([1, 2, 3])
    list(islice(tokens, 2))
    monkeypatch.setattr(jit, "_record", None)
    GlobalCounters.reset()
    assert len(list(tokens)) == 16
    assert GlobalCounters.kernel_count == 16 * launches


@pytest.mark.slow
def test_prompts_of_different_lengths_decode_together(folder):
    prompts = [[4], list(range(5, 40)), [9, 8, 7]]
    tokens = np.transpose(list(islice(Llama(folder, 60, None, 3).generate_all(prompts), 20)))
    assert tokens.tolist() == [reference(folder, each, 20)[1] for each in prompts]


@pytest.mark.parametrize(
    "rope",
    [
        {"rope_type": "linear"},
        {"rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0},
        {"rope_type": "yarn"},
    ],
    ids=lambda rope: rope["rope_type"],
)
@pytest.mark.sampled
def test_scaled_positions(folder, rope, tmp_path):
    rope |= {"rope_theta": 100.0, "factor": 4.0, "original_max_position_embeddings": 32}
    copy = edited(folder, tmp_path / "copy", "config.json", rope_parameters=rope)
    model, prompt = Llama(copy, 70), list(range(5, 75))
    logits = model.logits(model.begin(prompt)).numpy()
    assert np.abs(logits - reference(copy, prompt, 1)[0]).max() < 1e-3
    assert np.abs(logits - reference(folder, prompt, 1)[0]).max() > 0.1


def save_gguf(folder, path, kind):
    """Gives the model with the weights that the file decodes to."""
    model, writer = load_model(folder, dtype=torch.float32), gguf.GGUFWriter(path, "llama")
    writer.add_block_count(LAYERS)
    writer.add_embedding_length(96)
    writer.add_head_count(6)
    writer.add_head_count_kv(2)
    writer.add_layer_norm_rms_eps(model.config.rms_norm_eps)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, LAYERS)
    for name, weight in model.state_dict().items():
        own = kind if weight.ndim == 2 else gguf.GGMLQuantizationType.F32
        data = gguf.quantize(weight.numpy().copy(), own)
        weight.copy_(torch.tensor(gguf.dequantize(data, own)))
        if "q_proj" in name or "k_proj" in name:
            data = data.reshape(-1, 2, 8, data.shape[1]).swapaxes(1, 2).reshape(data.shape)
        writer.add_tensor(names.get_name(name, (".weight",)), data, raw_dtype=own)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return model


@pytest.mark.parametrize("format", ["q8_0", "q4_0"])
@pytest.mark.slow
def test_quantised_weights_from_a_file_or_a_folder(folder, format, tmp_path):
    peer = save_gguf(folder, path := tmp_path / "m.gguf", gguf.GGMLQuantizationType[format.upper()])
    prompt = [7, 8, 9, 3]
    expected = peer(torch.tensor([prompt])).logits[0].detach().numpy()
    for model in (Llama(path, 8), Llama(folder, 8, format)):
        assert np.abs(model.logits(model.begin(prompt)).numpy() - expected).max() < 1e-3
        assert next(model.generate(prompt)) == expected[-1].argmax()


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
    logits = model.logits(model.begin(prompt)).numpy()
    assert np.abs(logits - reference(copy, prompt, 1)[0]).max() < 1e-3


def test_text_ends_at_any_end_token_of_the_generation_config(folder, tmp_path, capsys):
    first, second = reference(folder, [4, 5, 6], 2)[1]
    copy = edited(folder, tmp_path / "copy", "generation_config.json", eos_token_id=[0, second])
    main(["w4 w5 w6", "--model", str(copy), "--tokens", "5"])
    assert capsys.readouterr().out == f"w4 w5 w6 w{first}\n"


def test_mistakes_get_a_message(folder, tmp_path, capsys):
    save_model(tmp_path / "scaled", rope_parameters={"rope_type": "dynamic", "factor": 2.0})
    (tmp_path / "cut.gguf").write_bytes(b"GGUF\3\0\0\0\1")
    for model, prompt, cause in [
        (folder, "", "the prompt is empty"),
        (tmp_path, "w1", "tokenizer.json"),
        (tmp_path / "scaled", "w1", "no such dynamic scaling"),
        (tmp_path / "cut.gguf", "w1", "no whole GGUF file"),
        (edited(folder, tmp_path / "q", "config.json", quantization_config={}), "w1", "quantiz"),
    ]:
        with pytest.raises(SystemExit):
            main([prompt, "--model", str(model)])
        assert cause in capsys.readouterr().err


@pytest.mark.slow
def test_the_benchmark_runs(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(decoder, "PAUSE_SECONDS", 0)
    sizes = ["--prompt", "20", "--tokens", "3", "--rounds", "1"]
    path = tmp_path / "out.json"
    decoder.main(["q8_0", "--model", str(folder), *sizes, "--json", str(path)])
    rates = json.loads(path.read_text())["q8_0"]["tokens_per_second"]
    assert len(rates) == 2 and all(rate > 0 for row in rates.values() for rate in row.values())


@pytest.mark.slow
def test_the_benchmark_stops_at_logits_that_are_a_little_off(folder, monkeypatch):
    def off(ours, folder, same=decoder._with_same_weights):
        peer = same(ours, folder)
        peer.lm_head.register_forward_hook(lambda _, __, logits: logits + 2e-3)
        return peer

    monkeypatch.setattr(decoder, "_with_same_weights", off)
    with pytest.raises(SystemExit, match="the logits differ"):
        decoder.main(["q8_0", "--model", str(folder), "--prompt", "20", "--tokens", "3"])
