"""Write the settings page, the API page, the schema and the typed keywords: `make reference`."""

import ast
import inspect
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from textwrap import dedent
from types import FunctionType, NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

import yaml
from pydantic import BaseModel

import corrnet
from corrnet.models.prism.network import PrismOptions
from corrnet.models.split.options import SplitOptions
from corrnet.settings import Deposit, Exposure, Reading, Recording, Settings, Synthetic

ROOT = Path(__file__).parents[1]
INTRODUCTION = """\
# Settings

Give settings in a YAML file (`--configfile my.yaml`), on the command line (`--config seed=1`) or as
keywords of `corrnet.analyze`. An unknown key is an error. `make reference` writes this page from
`corrnet.settings`.
"""
API_INTRODUCTION = """\
# Python API

Every name here is reached from `import corrnet`, as `corrnet.analyze` or `corrnet.prism.teach`.
Responses are an `xarray.DataArray` with the axes `day`, `neuron`, `stimulus` and `trial` in any
order, and NaN where a value is missing. `make reference` writes this page.
"""
API = {
    "Studies": ["read_study", "write_study", "Study", "synthetic.study", "synthetic.responses"],
    "The whole analysis": [
        *("analyze", "Analysis", "write_report", "load_correlations", "power"),
        *("Settings", "InputError"),
    ],
    "Correlations": ["correlations", "signal_correlation", "noise_correlation", "noise_floor"],
    "Across days": [
        *("correlogram", "cross_lag", "verdict", "same_day_control", "prediction_index"),
        *("resampled_prediction_index", "stability", "volatility", "drift", "decode"),
        "match_confidence",
    ],
    "Figures": [f"plot.{name}" for name in corrnet.plot.__all__],
    "Models": ["simulate", "fit_models", "Fit", "Design", "Scenario", "UnstableError"],
    "SPLiT and PRISM": [
        "SplitNetwork",
        *(f"prism.{name}" for name in corrnet.prism.__all__),
        "write_flow",
    ],
}
# A heading of a NumPy-style docstring, and those under which it lists names.
HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
LISTS = ("Parameters", "Attributes", "Returns", "Yields", "Raises")
# The settings that the statistics' own functions take, each set with the one that it extends.
CONTROL_KEYWORDS = {
    "Cell": ("", "seed min_active_trials regress responsive_only confirmed_only"),
    "Pair": ("Cell", "noise_stimuli min_distance pair_label pair_class"),
    "Block": ("Pair", "block_size"),
    "Correlation": ("Pair", "resampling n_resamples center zscore_noise"),
}
KEYWORDS_INTRODUCTION = '''\
"""The options as keywords, for editors and type checkers. `make reference` writes this file."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Literal, TypedDict

from corrnet.settings import Deposit, Exposure, Reading, Synthetic
'''
# What validators accept beside an option's own type.
LABELS = "float | Sequence[str | float]"
AS_TYPED = {
    "fields": "str | PathLike[str] | None",
    "stimulus_bins": "int | Sequence[float]",
    "axes": "Sequence[str]",
    "match_column": "str | int | None",
    "pair_class": "Sequence[str | float] | None",
    "stimulus_subsets": f"Mapping[str, {LABELS}]",
} | dict.fromkeys(("stimuli", "exclude_stimuli", "noise_stimuli", *Exposure.model_fields), LABELS)


def table(model: type[BaseModel], prefix: str = "") -> str:
    """A model's options as Markdown, and then each of its sections."""
    lines, sections = ["", "| setting | default | meaning |", "|---|---|---|"], ""
    for name, field in model.model_fields.items():
        meaning = " ".join(field.description.split())
        if isinstance(field.default, BaseModel):
            inner = table(type(field.default), f"{prefix}{name}.")
            sections += f"\n## `{prefix}{name}`\n\n{meaning}\n{inner}"
            continue
        if choices := model.model_json_schema()["properties"][name].get("enum"):
            meaning += f" One of {', '.join(f'`{choice}`' for choice in choices)}."
        lines.append(f"| `{name}` | `{json.dumps(field.default)}` | {meaning} |")
    return "\n".join(lines) + "\n" + sections


def api() -> str:
    """Each public name with its signature and docstring, as plain Markdown."""
    parts = [API_INTRODUCTION.strip()]
    for title, names in API.items():
        parts += [f"## {title}", inspect.getdoc(corrnet.plot) * (title == "Figures")]
        parts.append(", ".join(f"[`{name}`](#{anchor(name)})" for name in names))
        for name in names:
            parts += entry(name, attrgetter(name)(corrnet))
    return "\n\n".join(filter(None, parts)) + "\n"


def anchor(name: str) -> str:
    """What MkDocs and GitHub both make of a heading."""
    return name.lower().replace(".", "")


def entry(name: str, target: object, level: int = 3) -> Iterator[str]:
    """A function, a property, or a class with its members."""
    yield f"{'#' * level} `{name}`"
    if target is Settings:
        yield f"{inspect.getdoc(target)} [Settings](settings.md) lists them."
        return
    if isinstance(target, property | cached_property):
        yield from docstring(inspect.getdoc(target))
        return
    if text := signature(name, target):
        yield f"```py\n{text}\n```"
    yield from docstring(inspect.getdoc(target))
    if inspect.isclass(target):
        for member, value in vars(target).items():
            value = getattr(value, "__func__", value)
            is_code = isinstance(value, FunctionType | property | cached_property)
            if is_code and not member.startswith("_") and value.__doc__:
                yield from entry(f"{name}.{member}", value, level + 1)


def signature(name: str, target: object) -> str:
    """As the source spells it, which unlike `inspect.signature` is alike in all versions."""
    [node] = ast.parse(dedent(inspect.getsource(target))).body
    if isinstance(node, ast.ClassDef):
        made = [each for each in node.body if getattr(each, "name", "") == "__init__"]
        if not made:
            fields = (each for each in node.body if isinstance(each, ast.AnnAssign))
            own = [text for text in map(ast.unparse, fields) if not text.startswith("_")]
            return call(name, own, "") if own else ""
        [node] = made
        node.returns = None
    arguments = node.args
    keywords = list(map(parameter, arguments.kwonlyargs, arguments.kw_defaults))
    defaults = [None] * (len(arguments.args) - len(arguments.defaults)) + arguments.defaults
    parameters = [
        *(each for each in map(parameter, arguments.args, defaults) if each not in ("self", "cls")),
        *([f"*{parameter(arguments.vararg)}"] if arguments.vararg else ["*"] * bool(keywords)),
        *keywords,
        *([f"**{parameter(arguments.kwarg)}"] if arguments.kwarg else []),
    ]
    return call(name, parameters, f" -> {ast.unparse(node.returns)}" if node.returns else "")


def parameter(argument: ast.arg, default: ast.expr | None = None) -> str:
    """A parameter with its type and default."""
    return ast.unparse(argument) + (f" = {ast.unparse(default)}" if default else "")


def call(name: str, parameters: list[str], returns: str) -> str:
    """On one line if it is short, and else with a line for each parameter."""
    if len(line := f"{name}({', '.join(parameters)}){returns}") <= 88:
        return line
    return "\n".join([f"{name}(", *(f"    {each}," for each in parameters), f"){returns}"])


def docstring(text: str) -> Iterator[str]:
    """The paragraphs of a NumPy-style docstring, with its sections as lists and code."""
    opening, *sections = HEADING.split(text + "\n")
    yield opening.strip()
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        yield f"**{heading}**"
        if heading in LISTS:
            items = (each.partition("\n") for each in re.split(r"\n(?=\S)", body.strip()))
            yield "\n".join(
                f"- `{name}`: {' '.join(words.split())}" if words.strip() else f"- {name}"
                for name, _, words in items
            )
        else:
            for part in body.strip().split("\n\n"):
                yield f"```pycon\n{part}\n```" if part.startswith(">>>") else part


def accepted(annotation: object) -> str:
    """The type that a caller may pass for an option, such as any sequence for a tuple."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return accepted(parts[0])
    if origin is Literal:
        return f"Literal{list(parts)}"
    if origin in (Union, UnionType):
        return " | ".join(map(accepted, parts))
    if origin is tuple:
        return f"Sequence[{accepted(parts[0])}]"
    if origin is dict:
        return f"Mapping[str, {accepted(parts[1])}]"
    name = "None" if annotation is NoneType else annotation.__name__
    return f"{name} | {name}Keywords" if issubclass(annotation, BaseModel) else name


def keywords() -> str:
    """A module with a `TypedDict` for each set of options that a function takes as keywords."""
    sets = {
        "Recording": Recording.model_fields,
        "Synthetic": Synthetic.model_fields,
        "Exposure": Exposure.model_fields,
        "Reading": Reading.model_fields,
        "Deposit": Deposit.model_fields,
        # `fit_models` has its own argument `models`.
        "Fit": {name: each for name, each in Settings.model_fields.items() if name != "models"},
        "Settings": Settings.model_fields,
        "Split": SplitOptions.model_fields,
        "Prism": PrismOptions.model_fields,
    }
    parents, lines = {"Synthetic": "Recording", "Settings": "Fit"}, [KEYWORDS_INTRODUCTION]
    for title, (parent, names) in CONTROL_KEYWORDS.items():
        sets[title] = {name: Settings.model_fields[name] for name in names.split()}
        parents[title] = parent
    for title, fields in sets.items():
        parent = parents.get(title)
        base = f"{parent}Keywords" if parent else "TypedDict"
        lines.append(f"class {title}Keywords({base}, total=False):")
        lines += [
            f"    {name}: {AS_TYPED.get(name) or accepted(field.annotation)}"
            for name, field in fields.items()
            if name not in sets.get(parent, ())
        ]
    formatter = [sys.executable, "-m", "ruff", "format", "-"]
    return subprocess.check_output(formatter, input="\n".join(lines), text=True, cwd=ROOT)


def schema() -> dict:
    """The settings' schema, widened to the short forms that their validators accept."""
    whole = Settings.model_json_schema()
    for model in Settings, Reading, Exposure:
        properties = whole["$defs"].get(model.__name__, whole)["properties"]
        for validator in model.__pydantic_decorators__.field_validators.values():
            for name in validator.info.fields * (validator.info.mode == "before"):
                own = properties[name]
                about = {
                    key: own.pop(key) for key in ("title", "description", "default") if key in own
                }
                forms = own.get("anyOf", [own])
                for form in forms:
                    if form.get("items") == {"type": "string"}:  # a label may be a number
                        form["items"] = {"type": ["string", "number"]}
                kinds = {form.get("type", "object") for form in forms}
                if "array" in kinds:  # one value may stand for a list of one
                    forms = [*forms, {"type": ["string", "number"]}]
                elif "object" in kinds:  # a block may have no lines
                    forms = [*forms, {"type": "null"}]
                properties[name] = about | ({"anyOf": forms} if len(forms) > 1 else own)
    return whole


def files() -> dict[Path, str]:
    """The text of each generated file."""
    text = yaml.safe_dump(schema(), sort_keys=False, width=100)
    return {
        ROOT / "docs/settings.md": INTRODUCTION + table(Settings),
        ROOT / "corrnet/_keywords.py": keywords(),
        ROOT / "docs/api.md": api(),
        ROOT / "workflow/schemas/config.schema.yaml": "# Written by `make reference`.\n" + text,
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
