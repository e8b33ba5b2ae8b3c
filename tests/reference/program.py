"""Runs in the environment of TensorFlow Addons: `python program.py GIVEN.npz RESULTS.npz`."""

import sys

import numpy as np
import tensorflow as tf

from benchmarks.sides.addons import Att2in

given = dict(np.load(sys.argv[1]))
model, max_words = Att2in(given), int(given["max_words"])
inputs = tf.constant(given["features"]), tf.constant(given["count"])
model.start(*inputs)
context, attention = model.attend(tf.constant(given["queries"]))
np.savez(
    sys.argv[2],
    context=context,
    attention=attention,
    loss=model.cross_entropy(*inputs, tf.constant(given["tokens"])),
    greedy=model.greedy(*inputs, max_words),
    beam=model.beam_search(*inputs, max_words),
)
