"""Writes a rule for a reviewer, as Python, or as C++. Users' names and texts stay inert."""

import re
from collections.abc import Callable, Iterable, Iterator
from textwrap import fill
from typing import Any

from ascend_sim._base.dtypes import as_dtype
from ascend_sim._tools.tune.choices import FORMULAS, Choice, Setting, described
from ascend_sim._tools.tune.facts import ATTRIBUTE, Domain
from ascend_sim._tools.tune.trees import Split, Tree, leaves_of

_INDENT = "    "
_OF_THE_OPERATOR = ("launch", "family")
"""Source for one tiling function on one family of chips need not test these."""
_DERIVED = {
    "height": ("(1, 1, *shape)[-2]", "rank < 2 ? 1 : shape.GetDim(rank - 2)"),
    "width": ("(1, *shape)[-1]", "rank < 1 ? 1 : shape.GetDim(rank - 1)"),
    "depth": ("(1, 1, 1, *shape)[-3]", "rank < 3 ? 1 : shape.GetDim(rank - 3)"),
    "volumes": ("math.prod(shape[:-3])", "product(rank - 3)"),
    "planes": ("math.prod(shape[:-2])", "product(rank - 2)"),
    "rows": ("math.prod(shape[:-1])", "product(rank - 1)"),
    "elements": ("math.prod(shape)", "product(rank)"),
    "bytes": ("elements * element_bytes", "elements * element_bytes"),
    "row_bytes": ("width * element_bytes", "width * element_bytes"),
    "plane_bytes": ("height * row_bytes", "height * row_bytes"),
}
_CPP_TYPES = {int: "int64_t", float: "double", bool: "bool", str: "std::string_view"}


def _name(text: str) -> str:
    return re.sub(r"\W|^(?=\d)", "_", text, flags=re.ASCII)


def _tests(domain: Domain) -> list[str]:
    return [name for name in (*domain.ranges, *domain.kinds) if name not in _OF_THE_OPERATOR]


def _attributes(domain: Domain) -> list[str]:
    return sorted(name for name in _tests(domain) if name.startswith(ATTRIBUTE))


def _indented(lines: Iterable[str]) -> list[str]:
    return [_INDENT + line for line in lines]


def _as_python_tree(tree: Tree, leaf: Callable[[Choice], str]) -> Iterator[str]:
    keyword = "if"
    while isinstance(tree, Split):
        relation = "==" if isinstance(tree.limit, str) else "<="
        yield f"{keyword} {_name(tree.fact)} {relation} {tree.limit!r}:"
        yield from _indented(_as_python_tree(tree.if_true, leaf))
        keyword, tree = "elif", tree.if_false
    yield from [leaf(tree)] if keyword == "if" else ["else:", _INDENT + leaf(tree)]


def as_text(op: str, main: int, domain: Domain, tree: Tree) -> str:
    seen = [f"{name} {' or '.join(values)}" for name, values in domain.kinds.items()]
    seen += [
        f"{name} {low}" if low == high else f"{name} {low} to {high}"
        for name, (low, high) in domain.ranges.items()
    ]
    limits = fill(f"Sizes are those of input {main}. It holds for {', '.join(seen)}.", 100)
    return "\n".join([f"{op}:", *_indented(_as_python_tree(tree, described)), limits])


def _expression(setting: Setting, literal: Callable[[Any], str]) -> str:
    if not setting.formula:
        return literal(setting.constant)
    return FORMULAS[setting.formula].source.format(int(setting.constant))


def _derived(lines: list[str], template: str, language: int) -> list[str]:
    """Return the definitions of the sizes that some lines use."""
    used = set(re.findall(r"\w+", " ".join(lines)))
    for name, texts in reversed(_DERIVED.items()):
        used.update(re.findall(r"\w+", texts[language]) if name in used else ())
    return [
        template.format(name, texts[language]) for name, texts in _DERIVED.items() if name in used
    ]


def as_python(op: str, main: int, domain: Domain, tree: Tree) -> str:
    def leaf(choice: Choice) -> str:
        items = (f"{setting.knob!r}: {_expression(setting, repr)}" for setting in choice)
        return f"return {{{', '.join(items)}}}"

    def test(name: str) -> str:
        if name in domain.kinds:
            return f"{_name(name)} in {list(domain.kinds[name])!r},"
        low, high = domain.ranges[name]
        return (
            f"{_name(name)} == {low:d},"
            if low == high
            else f"{low:d} <= {_name(name)} <= {high:d},"
        )

    parameters = ["shape", "dtype", "element_bytes", "cores", "ub_bytes", *_attributes(domain)]
    body = ["seen = (", *_indented(map(test, _tests(domain))), ")"]
    body += ["if not all(seen):", f"{_INDENT}return {{}}", *_as_python_tree(tree, leaf)]
    doc = f'"""Return the knobs for the shape and the dtype\'s name of input {main:d}."""'
    head = f"def tune_{_name(op)}({', '.join(map(_name, parameters))}):"
    lines = _indented([doc, *_derived(body, "{} = {}", 0), *body])
    return "\n".join(["import math", "", "", head, *lines, ""])


def _cpp_literal(value: Any) -> str:
    if isinstance(value, str):
        escaped = (
            chr(b) if re.fullmatch(rb"[\w .-]", bytes([b])) else f"\\{b:03o}"
            for b in value.encode()
        )
        return f'"{"".join(escaped)}"'
    return repr(value).lower()


def _cpp_field(knob: str) -> str:
    """The suffix keeps a knob such as `template` from being a keyword."""
    return f"{_name(knob)}_"


def _as_cpp_tree(tree: Tree) -> Iterator[str]:
    keyword = "if"
    while isinstance(tree, Split):
        relation = "==" if isinstance(tree.limit, str) else "<="
        yield f"{keyword} ({_name(tree.fact)} {relation} {_cpp_literal(tree.limit)}) {{"
        yield from _indented(_as_cpp_tree(tree.if_true))
        keyword, tree = "} else if", tree.if_false
    settings = []
    for setting in tree:
        text = _expression(setting, _cpp_literal)
        if setting.formula:
            text = re.sub(r"(min|max)\(", r"std::\1<int64_t>(", text).replace("//", "/")
        settings.append(f"knobs.{_cpp_field(setting.knob)} = {text};")
    settings = settings or ["// The default."]
    yield from settings if keyword == "if" else ["} else {", *_indented(settings), "}"]


def _cpp_test(domain: Domain, name: str) -> str:
    if name not in domain.kinds:
        fact, (low, high) = _name(name), domain.ranges[name]
        test = f"{fact} != {low:d}" if low == high else f"{fact} < {low:d} || {fact} > {high:d}"
        return f"if ({test}) return knobs;"
    values = [as_dtype(each).acl_id if name == "dtype" else each for each in domain.kinds[name]]
    others = " && ".join(f"{_name(name)} != {_cpp_literal(value)}" for value in values)
    return f"if ({others}) return knobs;"


def as_cpp(op: str, main: int, domain: Domain, tree: Tree) -> str:
    title = _name(op.title().replace("_", ""))
    settings = [each for leaf in leaves_of(tree) for each in leaf]
    kinds = {each.knob: type(each.constant) for each in settings}
    kinds |= {each.knob: float for each in settings if type(each.constant) is float}
    fields = [f"std::optional<{_CPP_TYPES[kinds[k]]}> {_cpp_field(k)};" for k in sorted(kinds)]
    parameters = ["const Shape& shape", "int32_t dtype", "[[maybe_unused]] int64_t element_bytes"]
    parameters += ["int64_t cores", "int64_t ub_bytes"]
    parameters += [
        f"{_CPP_TYPES[str if name in domain.kinds else int]} {_name(name)}"
        for name in _attributes(domain)
    ]
    body = [f"{title}Knobs knobs;", *(_cpp_test(domain, name) for name in _tests(domain))]
    body += [*_as_cpp_tree(tree), "return knobs;"]
    sizes = [
        "const int64_t rank = shape.GetDimNum();",
        "const auto product = [&](int64_t axes) {",
        "    int64_t size = 1;",
        "    for (int64_t axis = 0; axis < axes; ++axis) size *= shape.GetDim(axis);",
        "    return size;",
        "};",
        *_derived(body, "const int64_t {} = {};", 1),
    ]
    return "\n".join(
        [
            *(f"#include <{name}>" for name in ("algorithm", "cstdint", "optional", "string_view")),
            "",
            "// A knob with no value keeps the tiling function's own choice.",
            f"struct {title}Knobs {{",
            *_indented(fields),
            "};",
            "",
            f"// `shape` and `dtype`, a ge::DataType, are those of input {main:d}.",
            "// For an attribute that is a list, give its largest magnitude.",
            "template <typename Shape>",
            f"{title}Knobs Tune{title}(",
            ",\n".join(_indented(_indented(parameters))) + ") {",
            *_indented([*sizes, *body]),
            "}",
            "",
        ]
    )
