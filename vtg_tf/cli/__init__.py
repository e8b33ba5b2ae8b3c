"""Flags and printing, nothing else.

Each command is a module with a docstring (its help), `define_flags(flag_values)` and
`run(options, arguments) -> exit code`. Commands import TensorFlow inside `run`, after their flags
are checked, so that help and wrong calls answer at once.
"""
