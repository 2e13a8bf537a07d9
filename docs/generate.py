"""Write the settings page, the API page and the workflow's schema: `make reference`."""

import json
from operator import attrgetter
from pathlib import Path

import yaml
from pydantic import BaseModel

import corrnet
from corrnet.settings import Settings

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
        *("cross_lag", "verdict", "same_day_control", "prediction_index"),
        *("resampled_prediction_index", "stability", "volatility", "drift"),
    ],
    "Models": ["simulate", "fit_models", "Fit", "Design", "Scenario", "UnstableError"],
    "SPLiT and PRISM": [
        "SplitNetwork",
        *(f"prism.{name}" for name in corrnet.prism.__all__),
        "write_flow",
    ],
}
MEMBERS = {"Settings": ", members: false"}  # they have a page of their own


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


def files() -> dict[Path, str]:
    """The text of each generated file."""
    schema = yaml.safe_dump(Settings.model_json_schema(), sort_keys=False, width=100)
    return {
        ROOT / "docs/settings.md": INTRODUCTION + table(Settings),
        ROOT / "docs/api.md": api(),
        ROOT / "workflow/schemas/config.schema.yaml": "# Written by `make reference`.\n" + schema,
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
