import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import corrnet

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL, MODELS = ROOT / "docs/tutorial.md", ROOT / "docs/models.md"
BLOCK = re.compile(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)


def follow(page, shell=True):
    """Do as a reader does: run each block, or save it under its title. Return Python's names."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    names, printed = {}, ""
    for language, title, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title == "Output":
            assert printed.split() == text.split()
        elif title:
            Path(title).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(text, names)
        elif language == "sh" and shell:
            done = subprocess.run(
                ["sh", "-ec", text], env=os.environ | {"PATH": path}, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stdout + done.stderr
            printed = done.stdout
    return names


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if "```python" in page.read_text(encoding="utf-8") and page not in (TUTORIAL, MODELS)
    ],
    ids=lambda page: page.name,
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow(page, shell=False)  # their commands need a lab's files, or a cluster


def test_the_example_reader_keeps_each_response_with_its_cell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = follow(ROOT / "docs/readers.md")["practice"]
    field = corrnet.read_study("converted/fields.csv")["mouse1", "field1"]
    np.testing.assert_allclose(field.responses, truth)
    assert "simulated" in field.attrs


def test_the_documented_model_of_ones_own_is_fitted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    best = follow(MODELS, shell=False)["fit"].ranking.iloc[0]
    assert (best.model, best.input_drift) == ("shared", pytest.approx(0.4, abs=0.07))


def test_the_tutorial_leads_to_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = follow(TUTORIAL)["study"]

    reading = yaml.safe_load(Path("config.yaml").read_text())["reading"]
    study = corrnet.read_study("fields.csv", **reading)
    assert list(study) == list(truth)
    for key in study:
        np.testing.assert_allclose(study[key].responses, 0.2 * truth[key].responses, atol=1e-5)

    results = Path("results/practice")
    assert Path("results/check/onset.png").exists()
    for name in "tests.csv", "exclusions.csv":
        assert (results / name).exists()
    assert "The simulated recordings held" in (results / "report.html").read_text(encoding="utf-8")
    tables = [pd.read_csv(path) for path in results.glob("figures/*.csv")]
    assert tables and all(table["simulated"].all() for table in tables)
    verdicts = corrnet.Analysis.load(results).verdicts
    assert verdicts == {"signal_to_noise": "coupled", "noise_to_signal": "none"}


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([\w./-]+)(?:#.*?)?\)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_every_python_block_is_one_that_runs():
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        run = [code for kind, title, code in BLOCK.findall(text) if kind == "python" and not title]
        saved = len(re.findall(r'^```python title="', text, re.MULTILINE))
        assert len(run) + saved == text.count("```python"), page.name


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_search_works_when_the_site_is_opened_as_a_file(tmp_path):
    site = tmp_path / "site"
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", site]
    subprocess.run(build, cwd=ROOT, check=True)
    browser = [
        "chromium",
        "--headless",
        "--no-sandbox",
        "--host-resolver-rules=MAP * ~NOTFOUND",  # no network
        f"--user-data-dir={tmp_path / 'browser'}",
        "--virtual-time-budget=10000",
        "--dump-dom",
        f"{(site / 'index.html').as_uri()}?q=CellReg",
    ]
    page = subprocess.run(browser, capture_output=True, check=True, timeout=120).stdout.decode()
    found = re.findall(r'(\w+)\.html" class="md-search-result__link', page)
    assert {"tutorial", "matching"} <= set(found)
