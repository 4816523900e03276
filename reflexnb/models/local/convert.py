"""Llama-architecture safetensors, such as SmolLM2's, to GGUF, with NumPy alone."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind
from numpy.typing import NDArray

from reflexnb.core.errors import ModelError

SETTINGS_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")
WEIGHTS_FILE = "model.safetensors"

_ROWS_AT_ONCE = 2048


def require_convertible(repo: str, folder: Path) -> None:
    config, tokenizer, _ = _settings(folder)
    splitters = [
        step["type"] for step in (tokenizer["pre_tokenizer"] or {}).get("pretokenizers", [])
    ]
    if config.get("model_type") != "llama" or splitters != ["Digits", "ByteLevel"]:
        raise ModelError(
            f"{repo} has no GGUF file, and only SmolLM2-style models can be converted. Name a "
            "repository that has one; their names often end in -GGUF."
        )


def convert(folder: Path, out: Path, quantisation: str, report: Callable[[float], None]) -> None:
    config, tokenizer, chat = _settings(folder)
    writer = gguf.GGUFWriter(out, "llama")
    _describe_network(writer, config, quantisation)
    _describe_tokenizer(writer, config, tokenizer, chat["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, stored, done in _tensors(folder / WEIGHTS_FILE):
        rotary_heads = heads.get(name.split(".")[-2])
        ordered = _interleave_rotary(stored, rotary_heads) if rotary_heads else stored
        kind = (
            Kind.F32 if stored.ndim == 1 else Kind.Q8_0 if "embed" in name else Kind[quantisation]
        )
        gguf_name = names.get_name(name, try_suffixes=(".weight",))
        assert gguf_name, name
        writer.add_tensor(gguf_name, _quantised(ordered, kind), raw_dtype=kind)
        report(done)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _settings(folder: Path) -> list[Any]:
    return [json.loads((folder / name).read_bytes()) for name in SETTINGS_FILES]


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any], quantisation: str) -> None:
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any], template: str
) -> None:
    ids, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    control = {added["id"] for added in tokenizer["added_tokens"] if added["special"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(ids, key=ids.get))
    writer.add_token_types(
        [kinds.CONTROL if n in control else kinds.NORMAL for n in range(len(ids))]
    )
    writer.add_token_merges([" ".join(pair) if isinstance(pair, list) else pair for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(template)


def _tensors(path: Path) -> Iterator[tuple[str, NDArray[np.uint16], float]]:
    """Each tensor's name and bfloat16 bits, and how much of the file is then done."""
    with path.open("rb") as file:
        header_size = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(header_size))
        header.pop("__metadata__", None)
        total, done = path.stat().st_size, 0
        for name, entry in header.items():
            if entry["dtype"] != "BF16":
                raise ModelError(f"Only bfloat16 weights can be converted, not {entry['dtype']}.")
            start, end = entry["data_offsets"]
            file.seek(8 + header_size + start)
            done += end - start
            bits = np.fromfile(file, dtype="<u2", count=(end - start) // 2)
            yield name, bits.reshape(entry["shape"]), done / total


def _interleave_rotary(weights: NDArray[np.uint16], heads: int) -> NDArray[np.uint16]:
    """The hub keeps each head's two rotary halves apart; llama.cpp wants them row by row."""
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.transpose(0, 2, 1, 3).reshape(weights.shape)


def _quantised(bits: NDArray[np.uint16], kind: Kind) -> NDArray[Any]:
    # A bfloat16 is the top half of a float32. Rows go in batches to keep the peak low.
    batches = (bits[row : row + _ROWS_AT_ONCE] for row in range(0, len(bits), _ROWS_AT_ONCE))
    floats = ((batch.astype(np.uint32) << 16).view(np.float32) for batch in batches)
    return np.concatenate([gguf.quantize(batch, kind) for batch in floats])
