"""A small SmolVLM with random weights, as transformers saves one."""

import json

import numpy as np
import safetensors.numpy
import tokenizers

MARKS = [
    "<|im_start|>",
    "<end_of_utterance>",
    "<fake_token_around_image>",
    "<global-img>",
    "<image>",
]
WORDS = ["?", "User", "Assistant", ":", ".", "a", "dog", "cat", "runs", "sleeps", "far"]
CONFIG = {
    "model_type": "smolvlm",
    "image_token_id": 15,
    "scale_factor": 2,
    "tie_word_embeddings": False,
    "text_config": {
        "model_type": "llama",
        "vocab_size": 16,
        "hidden_size": 128,
        "intermediate_size": 96,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "max_position_embeddings": 512,
        "rope_theta": 1000,
        "rms_norm_eps": 1e-5,
        "pad_token_id": 0,
    },
    "vision_config": {
        "hidden_size": 64,
        "intermediate_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "image_size": 32,
        "patch_size": 8,
    },
}


def picture():
    return np.random.RandomState(0).randint(0, 256, (32, 32, 3), np.uint8)


def _shapes():
    text, vision = "model.text_model", "model.vision_model"
    shapes = {
        "lm_head": (16, 128),
        "model.connector.modality_projection.proj": (128, 256),
        f"{text}.embed_tokens": (16, 128),
        f"{text}.norm": (128,),
        f"{vision}.embeddings.position_embedding": (16, 64),
    }
    for at in (f"{text}.layers.0", f"{text}.layers.1"):
        shapes |= {f"{at}.{name}_layernorm": (128,) for name in ("input", "post_attention")}
        shapes |= {f"{at}.self_attn.{x}_proj": (128 if x in "qo" else 64, 128) for x in "qkvo"}
        shapes |= {f"{at}.mlp.{name}_proj": (96, 128) for name in ("gate", "up")}
        shapes[f"{at}.mlp.down_proj"] = (128, 96)
    at = f"{vision}.encoder.layers.0"
    biased = {f"{at}.self_attn.{name}_proj": (64, 64) for name in ("q", "k", "v", "out")}
    biased |= {f"{at}.layer_norm1": (64,), f"{at}.layer_norm2": (64,)}
    biased |= {f"{at}.mlp.fc1": (32, 64), f"{at}.mlp.fc2": (64, 32)}
    biased |= {
        f"{vision}.post_layernorm": (64,),
        f"{vision}.embeddings.patch_embedding": (64, 3, 8, 8),
    }
    weights = {f"{name}.weight": shape for name, shape in (shapes | biased).items()}
    return weights | {f"{name}.bias": shape[:1] for name, shape in biased.items()}


def save(folder):
    random, tensors = np.random.RandomState(1), {}  # Its stream is the same in every NumPy.
    for name, shape in _shapes().items():
        values = random.randn(*shape) / np.sqrt(np.prod(shape[1:]) if shape[1:] else 16)
        values += name.endswith("weight") and "norm" in name
        tensors[name] = values.astype(np.float16).astype(np.float32)
    safetensors.numpy.save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    (folder / "config.json").write_text(json.dumps(CONFIG))
    vocabulary = tokenizers.models.WordLevel({word: n for n, word in enumerate(WORDS)}, "?")
    tokenizer = tokenizers.Tokenizer(vocabulary)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.add_special_tokens(MARKS)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder
