"""A run's settings: their dataclasses, the shipped presets and variants, and users' overrides."""

from vtg_tf import _moved

__getattr__ = _moved.former_names(__name__)
