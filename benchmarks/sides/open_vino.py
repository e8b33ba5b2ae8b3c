"""The peer that extracts features with OpenVINO."""

from collections.abc import Callable

import openvino

from benchmarks.sides import protocol, siglip


def extract(work: protocol.Work) -> Callable[[], float]:
    precision = {"INFERENCE_PRECISION_HINT": "bf16" if work.bfloat16 else "f32"}
    model = openvino.Core().compile_model(siglip.as_onnx(work), "CPU", precision)
    return siglip.extraction(work, lambda batch: model(batch.numpy())[0])


if __name__ == "__main__":
    protocol.serve({"extract": extract})
