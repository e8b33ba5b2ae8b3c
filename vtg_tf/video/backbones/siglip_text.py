"""SigLIP's text tower, whose embeddings share a space with the image tower's."""

import keras
import tensorflow as tf

from vtg_tf.video.backbones import transformer
from vtg_tf.video.backbones.checkpoint import Checkpoint
from vtg_tf.video.backbones.layers import Linear, frozen
from vtg_tf.video.backbones.siglip_tokenizer import LENGTH
from vtg_tf.video.backbones.tower.blocks import fold_norm


class SiglipText(keras.Model):
    """Maps int32 `[batch, LENGTH]` to unit-length `[batch, 768]`."""

    def __init__(self, weights: Checkpoint, *, dtype: str = "float32") -> None:
        super().__init__(dtype=dtype)
        at = "text_model.embeddings"
        table = weights.read(f"{at}.token_embedding.weight", [None, None])
        width = table.shape[1]
        self.table = frozen(table, dtype)
        self.positions = frozen(
            weights.read(f"{at}.position_embedding.weight", [LENGTH, width]), dtype
        )
        self.encoder = transformer.Encoder(
            weights, "text_model", length=LENGTH, width=width, dtype=dtype
        )
        norm = weights.affine("text_model.final_layer_norm", [width])
        head = weights.affine("text_model.head", [None, width])
        self.head = Linear(*fold_norm(norm, head), dtype=dtype)
        self.built = True

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        tokens = tf.gather(self.table.value, ids) + self.positions.value
        last = self.encoder.last(tf.reshape(tokens, [-1, tokens.shape[2]]))
        return tf.math.l2_normalize(tf.cast(self.head(last), tf.float32), axis=1)
