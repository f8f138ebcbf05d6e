"""Fetches a SmolLM2 model and writes it as an 8-bit GGUF file: llama_gguf.py MODEL OUTPUT.

llama.cpp's own converter needs PyTorch, which is many times the size of the model.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy
from huggingface_hub import hf_hub_download


def tensors(path):
    """Each name and array in a safetensors file of bfloat16, a type that NumPy lacks."""
    content = numpy.memmap(path, mode="r")
    data = 8 + int.from_bytes(content[:8].tobytes(), "little")
    header = json.loads(content[8:data].tobytes())
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            sys.exit(f"{name} is {entry['dtype']}, not BF16")
        start, end = entry["data_offsets"]
        upper_halves = numpy.array(content[data + start : data + end]).view("<u2")
        yield name, (upper_halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])


def interleaved(matrix, heads):
    """Transformers rotates row i of a head with row i + half; llama.cpp rotates neighbours."""
    rows = numpy.arange(len(matrix)).reshape(heads, 2, -1)
    return matrix[rows.transpose(0, 2, 1).ravel()]


def describe_network(output, config):
    output.add_block_count(config["num_hidden_layers"])
    output.add_context_length(config["max_position_embeddings"])
    output.add_embedding_length(config["hidden_size"])
    output.add_feed_forward_length(config["intermediate_size"])
    output.add_head_count(config["num_attention_heads"])
    output.add_head_count_kv(config["num_key_value_heads"])
    output.add_layer_norm_rms_eps(config["rms_norm_eps"])
    output.add_rope_freq_base(config["rope_theta"])


def describe_tokenizer(output, config, tokenizer, chat_template):
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    output.add_tokenizer_model("gpt2")
    output.add_tokenizer_pre("smollm")
    output.add_token_list(tokens)
    output.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    output.add_token_merges(tokenizer["model"]["merges"])
    output.add_bos_token_id(config["bos_token_id"])
    output.add_eos_token_id(config["eos_token_id"])
    output.add_add_bos_token(False)
    output.add_chat_template(chat_template)


def convert(model, path):
    def fetch(name):
        return Path(hf_hub_download(model, name, local_dir="weights"))

    def read(name):
        return json.loads(fetch(name).read_text(encoding="utf-8"))

    config = read("config.json")
    output = gguf.GGUFWriter(path, "llama")
    describe_network(output, config)
    describe_tokenizer(output, config, read("tokenizer.json"), read("tokenizer_config.json")["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, values in tensors(fetch("model.safetensors")):
        if heads := rotated.get(name.split(".")[-2]):
            values = interleaved(values, heads)
        kind = gguf.GGMLQuantizationType.Q8_0 if values.ndim == 2 else gguf.GGMLQuantizationType.F32
        output.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(values, kind), raw_dtype=kind)
    output.write_header_to_file()
    output.write_kv_data_to_file()
    output.write_tensors_to_file()
    output.close()


if __name__ == "__main__":
    convert(*sys.argv[1:])
