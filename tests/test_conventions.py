import ast
import re
import runpy
import subprocess
import sys
from pathlib import Path

import yaml
from jsonschema import Draft202012Validator

import corrnet
from corrnet._kernels import compiling

ROOT = Path(__file__).parents[1]
PACKAGE = Path(corrnet.__file__).parent
LAYERS = (
    "errors _memory _seeds _threads settings _keywords study synthetic _kernels io stats results "
    "analysis models fit presenting plot report papers workflow _command cli"
)


def test_imports_point_only_upward():
    order = LAYERS.split()
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        layer = order.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("corrnet"):
                imported = [*node.module.split("."), node.names[0].name][1]
                assert order.index(imported) <= layer, f"{path} imports {node.module}"


def test_only_kernels_and_models_use_the_compiler():
    for path in PACKAGE.rglob("*.py"):
        if re.search(r"import numba|from numba|_kernels\.compiling", path.read_text()):
            assert path.relative_to(PACKAGE).parts[0] in ("_kernels", "models"), path


def test_import_loads_no_heavy_library():
    code = "import sys, corrnet; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "matplotlib", "netCDF4", "pandas"} & set(loaded)


def test_every_public_name_is_documented():
    assert all(getattr(corrnet, name).__doc__ for name in corrnet.__all__)
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    shown = re.findall(r"^### `([\w.]+)`", page, re.MULTILINE)
    assert {name.split(".")[0] for name in shown} - {"plot"} == set(corrnet.__all__) - {"plot"}
    assert {f"plot.{name}" for name in corrnet.plot.__all__} <= set(shown)
    assert ":::" not in page and "- `progress`: Show a progress bar" in page
    assert "analyze(\n    study: Study,\n    *,\n    progress: bool = True," in page


def test_generated_files_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs/generate.py"))["files"]().items():
        assert path.read_text(encoding="utf-8") == text, "run `make reference`"


def test_the_schema_accepts_short_forms_and_refuses_slips():
    schema = yaml.safe_load((ROOT / "workflow/schemas/config.schema.yaml").read_text("utf-8"))
    is_valid = Draft202012Validator(schema).is_valid
    short = {"stimulus_bins": 20, "stimulus": "position", "exclude_stimuli": [0]}
    assert is_valid({"reading": short, "regress": "running", "periods": None})
    assert not is_valid({"reading": {"stimulus_bin": 20}}) and not is_valid({"center": "mode"})


def test_kernels_use_no_file_whose_change_the_cache_would_miss():
    shared = {f"corrnet.{name.removesuffix('.py').replace('/', '.')}" for name in compiling.SHARED}
    used = set()
    for path in PACKAGE.rglob("*.py"):
        body = ast.parse(path.read_text()).body
        imports = [node for node in body if isinstance(node, ast.ImportFrom)]
        homes = {name.name: node.module for node in imports for name in node.names}
        for function in body:
            decorators = map(ast.unparse, getattr(function, "decorator_list", []))
            if {"kernel", "inlined", "summing"} & set(decorators):
                nodes = (node for statement in function.body for node in ast.walk(statement))
                used |= {homes.get(node.id, "") for node in nodes if isinstance(node, ast.Name)}
    assert {module for module in used if module.startswith("corrnet")} == shared - {
        "corrnet._kernels.compiling"
    }
