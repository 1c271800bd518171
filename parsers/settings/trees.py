"""JSON, YAML and Python's own notation as flat settings. Nothing in them is ever run or built."""

import ast
import json
import re
import warnings
from typing import Any

from runwatch.core.settings import typed
from runwatch.core.text import printable, shortened

DEEPEST = 12
MOST_VALUES = 20_000
_LONGEST_TEXT = 400
# `<Color.RED: 1>` and `<function relu at 0x7f…>`, which no parser takes.
_REPR = re.compile(r"""(?<=[=:,\[(])(\s*)<([^<>\n]{1,200}?)(?: at 0x[0-9a-f]+)?>(?=\s*[,)}\]])""")
_TOO_DEEP = f"it nests deeper than {DEEPEST} levels"
_TOO_MANY = f"it has over {MOST_VALUES:,} values"


class BrokenSettingsError(Exception):
    """Its text says what is wrong, and quotes nothing, as that might be a secret."""


class _Budget:
    """YAML's aliases let a few lines stand for billions of values."""

    def __init__(self, turns_for_each_value: int = 1) -> None:
        self._left = MOST_VALUES * turns_for_each_value

    def spend(self, depth: int) -> None:
        self._left -= 1
        if depth > DEEPEST or self._left < 0:
            raise BrokenSettingsError(_TOO_MANY if self._left < 0 else _TOO_DEEP)


def flat(tree: object) -> dict[str, str]:
    """Nested names are joined by dots, and a list of plain values is one setting."""
    if not isinstance(tree, dict):
        raise BrokenSettingsError("it holds no named values")
    settings: dict[str, str] = {}
    _add_leaves(settings, tree, "", 0, _Budget())
    return settings


def json_tree(text: str) -> object:
    try:
        return json.loads(text)
    except RecursionError:
        raise BrokenSettingsError(_TOO_DEEP) from None
    except ValueError as error:
        line = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise BrokenSettingsError(f"it is not valid JSON{line}") from None


def yaml_tree(text: str) -> object:
    """From the nodes alone, so that a tag such as `!!python/object` is passed over."""
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        # Composing recurses, so the limits are tested first on the events, which do not.
        depth, budget = 0, _Budget(3)  # a name is an event too, and so is an end
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            budget.spend(depth)
        root = next(yaml.compose_all(text, loader), None)
    except (yaml.YAMLError, UnicodeError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f" at line {mark.line + 1}" if mark else ""
        raise BrokenSettingsError(f"it is not valid YAML{line}") from None
    return {} if root is None else _from_node(root, 0, _Budget())


def python_tree(text: str) -> object:
    """A printed dict, or a call with keywords such as `Namespace(lr=0.1)`."""
    if "<" in text:
        text = _REPR.sub(lambda found: found[1] + repr(found[2]), text)
    try:
        with warnings.catch_warnings(action="ignore"):
            return _from_syntax(ast.parse(text, mode="eval").body, 0, _Budget())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise BrokenSettingsError("it is no Python literal") from None


def _from_node(node: Any, depth: int, budget: _Budget) -> object:
    budget.spend(depth)
    if node.id == "scalar":
        # Aliases may repeat a long text thousands of times.
        return None if node.tag.endswith(":null") else node.value[: 2 * _LONGEST_TEXT]
    if node.id == "sequence":
        values = (_from_node(each, depth + 1, budget) for each in node.value)
        return [typed(each) if isinstance(each, str) else each for each in values]
    tree: dict[object, object] = {}
    for key, each in node.value:
        value = _from_node(each, depth + 1, budget)
        if key.tag.endswith(":merge"):
            for base in value if isinstance(value, list) else [value]:
                tree = {**base, **tree} if isinstance(base, dict) else tree
        elif key.id == "scalar":
            tree[key.value] = value
    return tree


def _from_syntax(node: ast.expr, depth: int, budget: _Budget) -> object:
    budget.spend(depth)

    def inner(each: ast.expr) -> object:
        return _from_syntax(each, depth + 1, budget)

    match node:
        case ast.Constant(value=value):
            return value
        case ast.Dict(keys=keys, values=values):
            return {str(inner(k)): inner(v) for k, v in zip(keys, values, strict=True) if k}
        case ast.List(elts=elements) | ast.Tuple(elts=elements):
            return [typed(each) if isinstance(each, str) else each for each in map(inner, elements)]
        case ast.Call(args=[], keywords=keywords) if keywords:
            return {each.arg: inner(each.value) for each in keywords if each.arg}
        case ast.Call(args=[only], keywords=[]):  # PosixPath('data'), np.float64(0.1)
            return inner(only)
    return ast.unparse(node)


def _add_leaves(
    settings: dict[str, str], tree: object, name: str, depth: int, budget: _Budget
) -> None:
    budget.spend(depth)
    if not isinstance(tree, (dict, list)):
        settings[_clean(name)] = _clean(str(tree))
        return
    if isinstance(tree, list) and any(isinstance(each, dict | list) for each in tree):
        tree = dict(enumerate(tree))
    if isinstance(tree, dict) and tree.keys() == {"name", "value"}:  # as in a list of variables
        tree = {tree["name"]: tree["value"]} if isinstance(tree["name"], str) else tree
    if isinstance(tree, dict):
        for key, value in tree.items():
            _add_leaves(settings, value, f"{name}.{key}" if name else str(key), depth + 1, budget)
    else:
        settings[_clean(name)] = _clean(json.dumps(tree, default=str, ensure_ascii=False))


def _clean(text: str) -> str:
    if len(text) <= _LONGEST_TEXT and text.isprintable():
        return text.strip()
    return shortened(printable(text[: 2 * _LONGEST_TEXT]).strip(), _LONGEST_TEXT)
