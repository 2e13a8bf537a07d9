"""The answer leads to its evidence. All data here are simulated."""

import json
import re
import shutil
import subprocess
from html import unescape

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from small_analysis import QUICK, changed

import corrnet
from corrnet._command.run import _answer
from corrnet.analysis.verdicts import ENDS, NUMBERS
from corrnet.report.answer import answer
from corrnet.report.evidence import with_evidence
from corrnet.report.findings import Finding, decimal, in_percent, points

from helpers import EASY

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
# A frame sets the width, because a headless window cannot be as narrow as a phone.
MEASURE = """<iframe src="report.html" width="%d" height="800" style="border: 0"></iframe><script>
onload = async () => {
  const page = frames[0].document, all = query => [...page.querySelectorAll(query)];
  const width = page.documentElement.clientWidth, found = {hidden: []};
  for (const link of all("a[href^='#']")) {
    all("details").forEach(fold => fold.open = false);
    link.click();
    await new Promise(resume => setTimeout(resume, 20));
    const target = page.getElementById(link.hash.slice(1));
    if (!target || target.closest("details:not([open])")) found.hidden.push(link.hash);
  }
  all("details").forEach(fold => fold.open = true);
  found.spill = page.documentElement.scrollWidth - width;
  found.cut = all("img").filter(image => image.getBoundingClientRect().right > width).length;
  found.uncued = all("table").filter(table => table.getBoundingClientRect().right > width
    && !getComputedStyle(table.parentElement).backgroundAttachment.includes("local")).length;
  const before = all("img")[0].width;
  all(".links label")[0].click();
  found.enlarged = all("img")[0].width > 1.5 * before;
  document.body.textContent = JSON.stringify(found);
};
</script>"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    design = {"n_mice": 4, "fields_per_mouse": 1, "n_neurons": 40, "n_stimuli": 12}
    analysis = corrnet.analyze(corrnet.synthetic.study(days=[1, 3, 5], **design, **EASY), **QUICK)
    folder = tmp_path_factory.mktemp("results")
    analysis.save(folder)
    return analysis, folder, corrnet.write_report(analysis, folder).read_text(encoding="utf-8")


def test_the_numbers_of_the_verdict_are_rows_of_tests(saved):
    analysis, folder, _ = saved
    tests, verdicts = (pd.read_csv(folder / f"{name}.csv") for name in ("tests", "verdicts"))
    assert len(verdicts) == 2 and "undetermined" not in set(verdicts["verdict"])
    for verdict in verdicts.itertuples():
        own = tests[tests["direction"] == verdict.direction].set_index("statistic")
        for name, number in NUMBERS.items():
            row = own.loc[number.statistic]
            assert list(row[["estimate", "ci_low", "ci_high"]]) == [
                getattr(verdict, name + end) for end in ENDS
            ]
            assert (row["unit"], row["n"]) == ("mouse", verdict.n_usable)
        mice = analysis.tables["evidence"].query("usable and direction == @verdict.direction")
        links = mice.groupby("mouse")["forward"].mean()
        expected = stats.ttest_1samp(links, 0).confidence_interval()
        assert list(own.loc["link", ["ci_low", "ci_high"]]) == pytest.approx(expected, abs=1e-5)


def test_each_number_in_the_answer_is_in_its_rows_and_in_tests(saved):
    analysis, folder, _ = saved
    tests = pd.read_csv(folder / "tests.csv")
    paragraphs, [table] = with_evidence(analysis, answer(analysis))
    checked = 0
    for paragraph in (each for each in paragraphs if each.style == "plain"):
        text = paragraph.text.replace("0.02, the least that counts", "")
        if not (numbers := re.findall(r"\N{MINUS SIGN}?\d+(?:\.\d+%?|%)", text)):
            continue
        first, *last = map(int, re.findall(r"\d+", paragraph.links[0].text))
        rows = table.rows[first - 1 : (last or [first])[0]]
        assert set(numbers) <= {word for row in rows for word in " ".join(row[3:5]).split()}
        drawn = pd.read_csv(folder / "figures" / f"{paragraph.figure}.csv").select_dtypes(float)
        assert all(has(tests[["estimate", "ci_low", "ci_high"]], each) for each in numbers)
        assert any(has(drawn, each) for each in numbers)
        checked += len(numbers)
    assert checked >= 14


def has(table, text):
    """Whether a cell rounds to this number."""
    plain, scale = text.replace("\N{MINUS SIGN}", "-").rstrip("%"), 100 if "%" in text else 1
    step = 10.0 ** -len(plain.partition(".")[2])
    return (np.abs(scale * table.to_numpy(float) - float(plain)) <= step / 2).any()


def test_results_without_those_rows_give_the_same_table(saved):
    analysis = saved[0]
    older = changed(
        analysis, tests=analysis.tests[~analysis.tests["against"].str.contains("bound")]
    )
    assert with_evidence(older, answer(older))[1] == with_evidence(analysis, answer(analysis))[1]


def test_every_file_that_is_linked_is_there(saved, tmp_path):
    analysis, folder, page = saved
    files = set(re.findall(r'href="([^#"][^"]*)"', page))
    drawn = {f"figures/{path.name}" for path in folder.glob("figures/*") if path.suffix != ".png"}
    assert files >= drawn | {"tests.csv", "verdicts.csv"}
    assert all((folder / name).is_file() for name in files)
    assert page.count("<table") == len(re.findall(r'<p class="caption">.*?\.csv</a>', page))
    assert "Forward weight" not in page and "rows " not in _answer(folder / "report.html")
    alone = corrnet.write_report(analysis, tmp_path).read_text(encoding="utf-8")
    assert set(re.findall(r'href="([^#"][^"]*)"', alone)) == drawn and "verdicts.csv" in alone


def test_the_bar_of_links_has_every_section(saved):
    bar = re.search(r"<nav>.*</nav>", page := saved[2])[0]
    assert re.findall(r'"#(?:in-)?(\w+)', bar) == re.findall(r'<section id="(\w+)"', page)[1:]


@pytest.mark.parametrize(
    ("verdict", "stop", "count"),
    [("none", "forward", 2), ("coupled", "arrows", 3), ("directional", "", 8)],
)
def test_the_figure_ends_at_the_step_that_failed(saved, verdict, stop, count):
    table = saved[0].tables["verdicts"].assign(verdict=verdict, stopped_by=stop)
    assert corrnet.plot.verdict(changed(saved[0], verdicts=table)).table["term"].nunique() == count


@pytest.mark.parametrize(
    ("numbers", "form", "text"),
    [
        ((0.228, 0.224, 0.232), in_percent, "22.8% (22.4% to 23.2%)"),
        ((0.9702, 0.9691, 0.9713), points, "97.02 (96.91 to 97.13)"),
        ((0.1, 0.052, 0.148), in_percent, "10% (5% to 15%)"),
        ((0.02, -0.00004, 0.04), decimal, "0.020 (0.000 to 0.040)"),
        ((0.0012, 0.0009, 0.0015), decimal, "0.0012 (0.0009 to 0.0015)"),
    ],
)
def test_digits_follow_the_interval(numbers, form, text):
    assert Finding(0, "any", *numbers, p=0.01).text(form) == text


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
@pytest.mark.parametrize("width", [1280, 400])
def test_in_a_browser_links_open_and_nothing_is_cut_off(saved, tmp_path, width):
    (tmp_path / "report.html").write_text(saved[2], encoding="utf-8")
    (tmp_path / "measure.html").write_text(MEASURE % width, encoding="utf-8")
    command = [
        *(CHROMIUM, "--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={tmp_path}/u"),
        *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
        *("--allow-file-access-from-files", "--virtual-time-budget=10000", "--dump-dom"),
        (tmp_path / "measure.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    found = json.loads(unescape(re.search(r"<body>(\{.*\})", dom)[1]))
    assert found == {"hidden": [], "spill": 0, "cut": 0, "uncued": 0, "enlarged": True}
