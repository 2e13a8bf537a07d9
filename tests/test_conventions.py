import ast
import re
import runpy
import subprocess
import sys
from pathlib import Path

import corrnet

ROOT = Path(__file__).parents[1]
PACKAGE = Path(corrnet.__file__).parent
LAYERS = (
    "errors memory seeds compiled settings study synthetic io stats analysis models fit prism "
    "papers report workflow cli"
)


def test_imports_point_only_upward():
    order = LAYERS.split()
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        layer = order.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("corrnet"):
                imported = [*node.module.split("."), node.names[0].name][1]
                assert order.index(imported) <= layer, f"{path} imports {node.module}"


def test_import_loads_no_heavy_library():
    code = "import sys, corrnet; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "matplotlib", "netCDF4", "pandas"} & set(loaded)


def test_every_public_name_is_documented():
    assert all(getattr(corrnet, name).__doc__ for name in corrnet.__all__)
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert set(re.findall(r"heading: (\w+)", page)) == set(corrnet.__all__)


def test_generated_files_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs/generate.py"))["files"]().items():
        assert path.read_text(encoding="utf-8") == text, "run `make reference`"
