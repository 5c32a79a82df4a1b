"""Writes openai/whisper-tiny in the format that whisper.cpp loads.

Usage: convert.py OUTPUT
"""

import json
import struct
import sys
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

MODEL = "openai/whisper-tiny"
MAGIC = 0x67676D6C
TEXT_TOKENS = 50257  # whisper.cpp makes the special ones itself

SIZES = [
    "vocab_size",
    *("max_source_positions", "d_model", "encoder_attention_heads", "encoder_layers"),
    *("max_target_positions", "d_model", "decoder_attention_heads", "decoder_layers"),
    "num_mel_bins",
]

# Applied in order.
RENAMES = {
    "model.": "",
    "layers": "blocks",
    "self_attn_layer_norm": "attn_ln",
    "encoder_attn_layer_norm": "cross_attn_ln",
    "final_layer_norm": "mlp_ln",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "embed_positions.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
}


def read(name: str) -> Any:
    return json.loads(Path(hf_hub_download(MODEL, name)).read_text())


def integers(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def vocabulary() -> bytes:
    """Undoes the tokenizer's spelling of each byte as a printable character."""
    plain = [*range(33, 127), *range(161, 173), *range(174, 256)]
    moved = [b for b in range(256) if b not in plain]
    byte_of = {chr(b): b for b in plain} | {chr(256 + i): b for i, b in enumerate(moved)}
    ids = read("vocab.json")
    tokens = [bytes(byte_of[c] for c in t) for t in sorted(ids, key=ids.get)[:TEXT_TOKENS]]
    return integers(len(tokens)) + b"".join(integers(len(t)) + t for t in tokens)


def tensor(name: str, values: Any) -> bytes:
    for theirs, ours in RENAMES.items():
        name = name.replace(theirs, ours)
    half = values.ndim > 1 and "positional" not in name
    if "conv" in name and name.endswith("bias"):
        values = values.reshape(-1, 1)
    head = integers(values.ndim, len(name), half, *reversed(values.shape))
    return head + name.encode() + bytes(values.astype("<f2" if half else "<f4").tobytes())


def main(output: Path) -> None:
    config = read("config.json")
    filters = np.array(read("preprocessor_config.json")["mel_filters"], dtype="<f4")
    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    parts = [
        integers(MAGIC, *(config[size] for size in SIZES), 1, *filters.shape),
        filters.tobytes(),
        vocabulary(),
        *(tensor(name, values) for name, values in weights.items() if name.startswith("model.")),
    ]
    partial = output.with_suffix(".partial")
    partial.write_bytes(b"".join(parts))
    partial.rename(output)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
