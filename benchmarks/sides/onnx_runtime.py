"""The peer that extracts features with ONNX Runtime."""

from collections.abc import Callable

import onnxruntime

from benchmarks.sides import protocol, siglip


def extract(work: protocol.Work) -> Callable[[], float]:
    session = onnxruntime.InferenceSession(siglip.as_onnx(work))
    return siglip.extraction(work, lambda batch: session.run(None, {"pixels": batch.numpy()})[0])


if __name__ == "__main__":
    protocol.serve({"extract": extract})
