"""A folder like SigLIP's, with a tiny random text tower."""

import numpy as np
import sentencepiece
from safetensors.numpy import save_file

from tests import toy

_WIDTH, _PIECES = 64, 24


def text_weights():
    shapes = {"final_layer_norm": (_WIDTH,), "head": (toy.WIDTH, _WIDTH)}
    for at in ("encoder.layers.0", "encoder.layers.1"):
        shapes |= {f"{at}.layer_norm{n}": (_WIDTH,) for n in (1, 2)}
        shapes |= {f"{at}.self_attn.{n}_proj": (_WIDTH, _WIDTH) for n in ("q", "k", "v", "out")}
        shapes |= {f"{at}.mlp.fc1": (20, _WIDTH), f"{at}.mlp.fc2": (_WIDTH, 20)}
    random, weights = np.random.default_rng(0), {}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = random.normal(0, 0.2 if len(shape) > 1 else 1, shape)
        weights[f"{name}.bias"] = random.normal(0, 0.1, shape[0])
    weights["embeddings.token_embedding.weight"] = random.normal(0, 1, (_PIECES, _WIDTH))
    weights["embeddings.position_embedding.weight"] = random.normal(0, 0.2, (64, _WIDTH))
    return {f"text_model.{name}": value.astype(np.float32) for name, value in weights.items()}


def write_text_tower(folder):
    folder.mkdir(exist_ok=True)
    save_file(text_weights(), folder / "model.safetensors")
    with (folder / "spiece.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(f"the {animal} runs" for animal in toy.ANIMALS),
            model_writer=file,
            model_type="char",
            vocab_size=_PIECES,
            minloglevel=2,
        )
    return folder
