"""What can be said of a graph on a GPU without one: which ops have a kernel in this TensorFlow.

    python -m tests.gpu RUN_OR_EXPORT...

lists those that have none, in each stage's training step and in each export.
"""

import functools
import sys
from pathlib import Path

import pytest
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.framework import kernels, op_def_registry

from vtg_tf.decoding import layout

REWARD = "PyFuncStateless"  # CIDEr is computed in NumPy, once for each step.


def pretend(monkeypatch):
    """Graphs are traced as if this machine had a GPU."""
    monkeypatch.setattr(layout, "_has_gpu", lambda: True)
    monkeypatch.setattr(tf.test, "is_built_with_cuda", lambda: True)


def walk(graph, roots=None):
    """Yields each node of a `GraphDef` and of the functions that it calls, with its loops."""
    functions = {function.signature.name: function for function in graph.library.function}

    def inside(nodes, loops):
        for node in nodes:
            yield node, loops
            deeper = (*loops, node.attr["body"].func.name) if "body" in node.attr else loops
            for value in node.attr.values():
                for called in (value.func, *value.list.func):
                    if called.name in functions:
                        yield from inside(functions[called.name].node_def, deeper)

    return inside([node for node in graph.node if roots is None or node.name in roots], ())


def lacking(graph, roots=None):
    """The ops with no GPU kernel for their types: those in a loop, and those outside any.

    Outside loops, ops on text are left out. Text never leaves the host.
    """
    if not _gpu_kernels("MatMul"):
        pytest.skip("This build of TensorFlow has no GPU kernels.")
    found = [(node, loops) for node, loops in walk(graph, roots) if not _has_kernel(node, graph)]
    return (
        {node.op for node, loops in found if loops},
        {node.op for node, loops in found if not loops and not _is_on_text(node)},
    )


def training_steps(run):
    """By stage, the graph that TensorBoard was given."""
    return {
        path.parent.name: tf.compat.v1.GraphDef.FromString(event.graph_def)
        for path in Path(run).glob("tensorboard/*/events.*")
        for event in tf.compat.v1.train.summary_iterator(str(path))
        if event.graph_def
    }


def exports(folder):
    """By version folder, a graph and the nodes that its signatures ask for."""
    found = {}
    for path in Path(folder).rglob("saved_model.pb"):
        [meta] = saved_model_pb2.SavedModel.FromString(path.read_bytes()).meta_graphs
        outputs = (x for one in meta.signature_def.values() for x in one.outputs.values())
        found[str(path.parent)] = meta.graph_def, {x.name.split(":")[0] for x in outputs}
    return found


def survey(folder):
    """`lacking`, for every training step and export in `folder`."""
    steps = {name: lacking(graph) for name, graph in training_steps(folder).items()}
    return steps | {name: lacking(*export) for name, export in exports(folder).items()}


def check(folder):
    """Nothing in `folder` needs the CPU, but for text and SCST's reward, outside any loop."""
    assert (found := survey(folder))
    assert not any(looped | others - {REWARD} for looped, others in found.values()), found


def _has_kernel(node, graph):
    if op_def_registry.get(node.op) is None:  # A call of a function, whose own ops are walked.
        return any(node.op == function.signature.name for function in graph.library.function)
    return any(
        all(_types(node, rule.name) <= set(rule.allowed_values.list.type) for rule in rules)
        for rules in _gpu_kernels(node.op)
    )


@functools.cache
def _gpu_kernels(op):
    """Each one's rules on types. A DEFAULT kernel serves any device."""
    every = kernels.get_registered_kernels_for_op(op).kernel
    return [k.constraint for k in every if k.device_type in ("GPU", "DEFAULT") and not k.label]


def _types(node, name):
    """An export leaves out the attributes that have their defaults."""
    [default] = (x.default_value for x in op_def_registry.get(node.op).attr if x.name == name)
    value = node.attr[name] if name in node.attr else default  # noqa: SIM401
    return {value.type, *value.list.type} - {0}


def _is_on_text(node):
    op, text = op_def_registry.get(node.op), tf.string.as_datatype_enum
    return "StringSplit" in node.name or any(
        text in (_types(node, x.type_attr) if x.type_attr else {x.type})
        for x in (*op.input_arg, *op.output_arg)
    )


if __name__ == "__main__":
    for given in sys.argv[1:]:
        for name, (looped, others) in survey(given).items():
            print(f"{name}: in loops {sorted(looped)}, outside them {sorted(others)}")
