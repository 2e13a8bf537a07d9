"""Write the settings page and the workflow's schema from the typed settings: `make reference`."""

import json
from pathlib import Path

import yaml
from pydantic import BaseModel

from corrnet.settings import Settings

ROOT = Path(__file__).parents[1]
INTRODUCTION = """\
# Settings

Give settings in a YAML file (`--configfile my.yaml`), on the command line (`--config seed=1`) or as
keywords of `corrnet.analyze`. An unknown key is an error. `make reference` writes this page from
`corrnet.settings`.
"""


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


def files() -> dict[Path, str]:
    """The text of each generated file."""
    schema = yaml.safe_dump(Settings.model_json_schema(), sort_keys=False, width=100)
    return {
        ROOT / "docs/settings.md": INTRODUCTION + table(Settings),
        ROOT / "workflow/schemas/config.schema.yaml": "# Written by `make reference`.\n" + schema,
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
