"""Write the settings page, the API page, the schema and the typed keywords: `make reference`."""

import json
import subprocess
import sys
from operator import attrgetter
from pathlib import Path
from types import NoneType, UnionType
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
    ],
    "Models": ["simulate", "fit_models", "Fit", "Design", "Scenario", "UnstableError"],
    "SPLiT and PRISM": [
        "SplitNetwork",
        *(f"prism.{name}" for name in corrnet.prism.__all__),
        "write_flow",
    ],
}
MEMBERS = {"Settings": ", members: false"}  # they have a page of their own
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
    """A page on which mkdocstrings shows each public name."""
    lines = [API_INTRODUCTION]
    for title, names in API.items():
        lines.append(f"## {title}\n")
        for name in names:
            target = attrgetter(name)(corrnet)
            lines.append(f"::: {target.__module__}.{target.__name__}")
            lines.append(
                f"    options: {{heading: {name}, toc_label: {name}{MEMBERS.get(name, '')}}}\n"
            )
    return "\n".join(lines)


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


def files() -> dict[Path, str]:
    """The text of each generated file."""
    schema = yaml.safe_dump(Settings.model_json_schema(), sort_keys=False, width=100)
    return {
        ROOT / "docs/settings.md": INTRODUCTION + table(Settings),
        ROOT / "corrnet/_keywords.py": keywords(),
        ROOT / "docs/api.md": api(),
        ROOT / "workflow/schemas/config.schema.yaml": "# Written by `make reference`.\n" + schema,
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
