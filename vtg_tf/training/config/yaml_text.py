"""Parsing YAML without the surprises that would change a setting in silence."""

import re
from typing import Any

import yaml

_MAX_DEPTH = 20
_MAX_VALUES = 10_000
_LEADING_ZEROS = re.compile(r"[-+]?0[0-9_]+")


def loads(text: str) -> Any:
    """As `yaml.safe_load`, but 010 is ten, a date is a word, and a repeated key is refused.

    Raises:
        ValueError: For every fault, with its cause.
    """
    try:
        return yaml.load(text, _Loader)
    except RecursionError:
        raise ValueError(f"nested more than {_MAX_DEPTH} deep") from None
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise ValueError(line + ", ".join(filter(None, [error.context, error.problem]))) from error
    except yaml.YAMLError as error:
        raise ValueError(str(error).splitlines()[0]) from error
    except (LookupError, OverflowError) as error:  # As from `!!bool maybe`.
        raise ValueError(f"a value does not fit its type ({error})") from error


class _Loader(yaml.SafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        _check(node)
        return super().construct_document(node)

    def _whole_number(self, node: yaml.ScalarNode) -> int:
        if _LEADING_ZEROS.fullmatch(self.construct_scalar(node)):
            return int(node.value.replace("_", ""))
        return self.construct_yaml_int(node)

    def _word(self, node: yaml.ScalarNode) -> str:
        return self.construct_scalar(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader._whole_number)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader._word)


def _check(root: yaml.Node) -> None:
    """Walks the document as its aliases unfold it, so a loop of them ends at the depth limit."""
    waiting = [(root, 0)]
    for _ in range(_MAX_VALUES):
        if not waiting:
            return
        node, depth = waiting.pop()
        if depth > _MAX_DEPTH:
            raise ValueError(f"nested more than {_MAX_DEPTH} deep, or an alias holds itself")
        if isinstance(node, yaml.MappingNode):
            _refuse_repeats([key for key, _ in node.value])
            waiting += [(part, depth + 1) for pair in node.value for part in pair]
        elif isinstance(node, yaml.SequenceNode):
            waiting += [(part, depth + 1) for part in node.value]
    raise ValueError(f"more than {_MAX_VALUES:,} values")


def _refuse_repeats(keys: list[yaml.Node]) -> None:
    lines: dict[str, int] = {}
    for key in keys:
        if isinstance(key, yaml.ScalarNode) and key.value != "<<":
            line = key.start_mark.line + 1
            if key.value in lines:
                raise ValueError(
                    f"line {line}: the key {key.value!r} is already on line {lines[key.value]}. "
                    "Keep one"
                )
            lines[key.value] = line
