"""A script: runs a SavedModel through the session loader, as TF-Serving does.

Its arguments are the model's folder and a file of pickled calls, which it replaces with the
answers. `checks.run_in_plain_session` starts it.
"""

import pickle
import sys
from pathlib import Path


def main(version: str, exchange: Path) -> None:
    sys.modules["vtg_tf"] = None  # type: ignore[assignment]
    import tensorflow as tf

    answers = []
    try:
        with tf.compat.v1.Session(graph=tf.Graph()) as session:
            graph = tf.compat.v1.saved_model.load(session, ["serve"], version)
            for name, inputs in pickle.loads(exchange.read_bytes()):
                signature = graph.signature_def[name]
                feed = {info.name: inputs[key] for key, info in signature.inputs.items()}
                fetch = {key: info.name for key, info in signature.outputs.items()}
                answers.append(session.run(fetch, feed))
    except tf.errors.OpError as error:
        sys.exit(" ".join(error.message.split())[-400:])
    exchange.write_bytes(pickle.dumps(answers))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
