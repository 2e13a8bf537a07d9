"""The G-Node route, against a stand-in server on the loopback interface."""

import hashlib
import json
import os
import shutil
import stat
import struct
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import deposits
import numpy as np
import pandas as pd
import pytest
import yaml
from deposits import DOI, EXPECTED, assert_same_study, responses, save, zipped

from corrnet import read_study
from corrnet.errors import InputError, refuse
from corrnet.io.deposit import download as downloading
from corrnet.io.deposit import unpack as unpacking
from corrnet.io.deposit.steps import DepositFolder
from corrnet.settings import Deposit, Reading

ROOT = Path(__file__).parents[2]
POINTER = b"/annex/objects/MD5-s1000--0123456789abcdef\n"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloading, "BACKOFF_SECONDS", 0)
    with deposits.serving() as server:
        server.content, server.replacement = (
            zipped({"a.bin": np.random.default_rng(seed).bytes(600_000)}) for seed in (0, 1)
        )
        yield server


@pytest.fixture
def fetch(server, tmp_path):
    def fetch(*faults, **settings):
        server.faults = list(faults)
        deposit = Deposit(**{"doi": DOI, "address": server.address, "attempts": 2} | settings)
        found = downloading.download(deposit, tmp_path / "a.zip")
        assert (tmp_path / "a.zip").read_bytes() == server.content
        assert found == hashlib.sha256(server.content).hexdigest()
        assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]

    return fetch


@pytest.fixture
def run(server, source, tmp_path):
    def run(reading=None, **settings):
        server.content = zipped(source)
        deposit = Deposit(doi=DOI, address=server.address, **EXPECTED | settings)
        folder = DepositFolder(deposit, Reading(**reading or {}), tmp_path / "results/deposits")
        folder.lay_out()
        assert progress(folder) == 3
        study = read_study(folder.sheet, **reading or {})
        refuse(folder.sheet, folder.misfits(map(survey, study.fields)))
        return folder.sheet

    run.sheet = tmp_path / "results/deposits" / "10.12751_g-node.vnj8ip" / "fields.csv"
    return run


def survey(field):
    """As if one neuron had been left out as a duplicate."""
    data = field.load()["responses"]
    days = data["day"].values.tolist()
    return {"mouse": field.mouse, "days": days, "shape": data[:, 1:].shape, "duplicates": [[0, 1]]}


def progress(folder):
    """How many of the three steps are done."""
    done = [folder.is_fetched, folder.is_unpacked, folder.is_laid_out]
    assert done == sorted(done, reverse=True)
    return sum(done)


def replace_zip(path, content):
    """With a later time, however coarse the clock of the file system is."""
    later = path.stat().st_mtime + 10
    path.write_bytes(content)
    os.utime(path, (later, later))


def free_space(monkeypatch, free):
    usage = SimpleNamespace(free=unpacking.SPARE_BYTES + free)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)


@pytest.mark.parametrize(
    ("faults", "ranges"),
    [
        ([], [False]),
        (["504"], [False, False]),
        (["200"], [False, False]),
        (["cut", "cut", "cut"], [False, True, True, True]),
        (["stall"], [False, True]),
        (["cut", "504"], [False, True, True]),
        (["cut", "ignores-range"], [False, True]),
        (["cut", "wrong-range"], [False, True, False]),
        (["cut", "416"], [False, True, False]),
        (["cut", "replaced"], [False, True]),
        (["cut", "replaced ignores-if-range"], [False, True, False]),
        (["cut no-length", "no-length"], [False, False]),
    ],
)
def test_download_recovers(server, fetch, faults, ranges):
    fetch(*faults, timeout=3 if "stall" in faults else 60)
    assert ["Range" in headers for headers in server.seen] == ranges


@pytest.mark.parametrize(
    ("validator", "resumes"),
    [({"Last-Modified": "Mon, 05 Jan 2026 10:00:00 GMT"}, 1), ({"ETag": 'W/"1"'}, 0), ({}, 0)],
)
def test_resuming_needs_a_validator(server, fetch, validator, resumes):
    server.validator = validator
    fetch("cut")
    assert sum("If-Range" in headers for headers in server.seen) == resumes


@pytest.mark.parametrize(
    ("faults", "settings", "message"),
    [
        (["504"] * 2, {}, "down or overloaded .HTTP 504.*again later"),
        (["200"] * 2, {}, "error page.*Gateway.*deposit.path"),
        (["403"], {}, "refuses.*403.*deposit.path"),
        (["cut ignores-range"] * 2, {}, "cut after .* of 600,.*again"),
        (["cut no-length"] * 2, {}, "cut or damaged"),
        ([], {"doi": "10.12751/other"}, "no such deposit.*deposit.doi"),
        ([], {"sha256": "0" * 64}, "SHA-256 is .*deposit.sha256"),
    ],
)
def test_download_names_the_cause(fetch, tmp_path, faults, settings, message):
    with pytest.raises(InputError, match=message):
        fetch(*faults, **settings)
    assert not (tmp_path / "a.zip").exists()


def test_a_later_run_resumes_despite_an_error_page(server, fetch):
    for fault in ("cut", "200"):
        with pytest.raises(InputError):
            fetch(fault, attempts=1)
    fetch(sha256=hashlib.sha256(server.content).hexdigest().upper())
    assert int(server.seen[-1]["Range"][6:-1]) > 200_000


@pytest.mark.parametrize(("fault", "free"), [("", 1_000_000), ("no-length", -1)])
def test_download_checks_space_first(fetch, monkeypatch, tmp_path, fault, free):
    free_space(monkeypatch, free)
    with pytest.raises(InputError, match="MB free"):
        fetch(fault)
    assert not any(path.stat().st_size for path in tmp_path.glob("*.part"))


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


def declaring(size):
    """A zip whose directory lies about the size of its 100,000 bytes."""
    content = bytearray(zipped({"a": bytes(100_000)}, zipfile.ZIP_DEFLATED))
    struct.pack_into("<I", content, content.rindex(b"PK\1\2") + 24, size)
    return bytes(content)


HOSTILE = {
    "parent": (zipped({"a/../../../out": b"x"}), "outside"),
    "backslash": (zipped({"..\\..\\out": b"x"}), "outside"),
    "drive": (zipped({"C:out": b"x"}), "outside"),
    "twice": (zipped({"a/b": b"x", "a\\b": b"y"}), "twice"),
    "file and folder": (zipped({"a": b"x", "a/b": b"y"}), "twice"),
    "ratio": (declaring(2**31), "times its size"),
    "longer than declared": (declaring(2000), "damaged"),
    "shorter than declared": (declaring(200_000), "damaged"),
    "bzip2": (zipped({"a": b"x"}, zipfile.ZIP_BZIP2), "another method"),
    "flipped": (zipped({"a": b"x" * 2000}).replace(b"xxx", b"xyx", 1), "damaged"),
    "page": (deposits.PAGE, "not a zip"),
    "pointer": (zipped({"a.mat": POINTER, "README.md": b"x"}), "git-annex.*DOI's own"),
    "annex link": (zipped({link("d/a.mat"): b"../.git/annex/objects/x"}), "git-annex"),
}


def assert_refused(folder, content, message):
    (folder / "a.zip").write_bytes(content)
    with pytest.raises(InputError, match=message):
        unpacking.unpack(folder / "a.zip", folder / "files")
    assert [path.name for path in folder.iterdir()] == ["a.zip"]
    assert (folder / "a.zip").read_bytes() == content


@pytest.mark.parametrize("case", HOSTILE)
def test_hostile_archives_leave_nothing(tmp_path, case):
    assert_refused(tmp_path, *HOSTILE[case])


def test_absolute_paths_and_limits(tmp_path, monkeypatch):
    assert_refused(tmp_path, zipped({str(tmp_path / "out"): b"x"}), "outside")
    free_space(monkeypatch, 50_000)
    assert_refused(tmp_path, declaring(100_000), "MB free")
    monkeypatch.setattr(unpacking, "MAX_ENTRIES", 2)
    assert_refused(tmp_path, zipped(dict.fromkeys("abc", b"")), "3 entries")


def test_zip64_unpacks_and_links_lead_nowhere(tmp_path, source, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(zipfile, "ZIP64_LIMIT", 10)
        content = zipped({link("a"): str(source), "a/b": b"x" * 99, "c\\d": b"y"})
    assert b"PK\6\6" in content
    (tmp_path / "a.zip").write_bytes(content)
    unpacking.unpack(tmp_path / "a.zip", tmp_path / "files")
    assert (tmp_path / "files/a/b").read_bytes() == b"x" * 99
    assert (tmp_path / "files/c/d").read_bytes() == b"y"
    assert not any(source.iterdir())


@pytest.mark.parametrize(
    "layout", ["mat_per_field", "nested_cells", "nested_groups", "npy_per_day", "labelled_trials"]
)
def test_layouts_are_read_unaided(run, source, layout):
    getattr(deposits, layout)(source, responses())
    (source / "analysis.m").write_text("% code")
    (source / "broken.mat").write_bytes(b"nonsense")
    (source / "stray.mat").write_bytes(POINTER)
    assert_same_study(run(), responses())


def test_an_unknown_window_is_asked_for(run, source):
    deposits.time_resolved(source, responses())
    for _ in range(2):
        with pytest.raises(InputError, match=r"(?s)fields.csv.*lines 2-6.*`window`"):
            run()
    run.sheet.write_text(run.sheet.read_text().replace("?", "2 4", 4))
    with pytest.raises(InputError, match="on line 6,"):
        run()
    run.sheet.write_text(run.sheet.read_text().replace("?", "2 4"))
    assert_same_study(run(), responses())


def test_settings_can_settle_the_window(run, source):
    deposits.time_resolved(source, responses())
    with pytest.raises(InputError):
        run()
    reading = {"window": (0.4, 0.8), "window_unit": "seconds", "rate": 5}
    assert_same_study(run(reading), responses(), **reading)


def test_two_variables_are_not_chosen_between(run, source):
    for (mouse, field), values in responses().items():
        np.savez(source / f"mouse{mouse}_{field}.npz", dff=2 * values, spikes=values)
    with pytest.raises(InputError, match=r"(?s)2 readings fit.*'dff'.*'spikes'.*`variable`"):
        run()
    shutil.copy(run.sheet.with_suffix(".option2.csv"), run.sheet)
    assert_same_study(run(), responses())
    run.sheet.unlink()
    assert_same_study(run({"variable": "spikes"}), responses())


def test_as_many_neurons_as_trials_is_not_guessed(run, source):
    deposits.npy_per_day(source, responses(dict.fromkeys(deposits.NEURONS, deposits.N_TRIALS)))
    with pytest.raises(InputError, match=r"(?s)2 readings fit.*lines 2-21.*`axes`"):
        run(n_neurons=50)


@pytest.mark.parametrize("names", ["a1 a2 a3 a4 a5", "1_1 1_2 2_1 2_3 3_1"])
def test_mice_are_not_guessed(run, source, names):
    for name, values in zip(names.split(), responses().values(), strict=True):
        save(source / f"{name}.npy", values)
    with pytest.raises(InputError, match=r"lines 2-6.*`mouse`"):
        run()
    pd.read_csv(run.sheet, dtype=str).assign(mouse=list("aabbc")).to_csv(run.sheet, index=False)
    assert_same_study(run(), responses())


def test_totals_are_checked_also_in_an_edited_sheet(run, source):
    deposits.mat_per_field(source, responses())
    with pytest.raises(InputError, match=r"found 58 neurons, and `deposit.n_neurons` is 18,249"):
        run(n_neurons=18249)
    lines = run().read_text().splitlines()
    run.sheet.write_text("\n".join(lines[:-1]))
    with pytest.raises(InputError, match=r"(?s)2 mice.*4 fields.*44 neurons"):
        run()


def test_with_no_fit_the_arrays_are_shown(run, source):
    save(source / "pooled.npy", np.zeros((58, 58)))
    with pytest.raises(InputError, match=r"(?s)pooled \(58, 58\).*No family.*line 2"):
        run()


def test_runs_share_one_download_and_later_ones_do_nothing(run, source, server):
    deposits.mat_per_field(source, responses())
    content = server.content = zipped(source)
    deposit, folder = Deposit(doi=DOI, address=server.address, **EXPECTED), run.sheet.parent
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: DepositFolder(deposit, Reading(), folder.parent).lay_out(), "ab"))
    recorded = json.loads((folder / "source.json").read_text())["sha256"]
    assert recorded == hashlib.sha256(content).hexdigest()
    (folder / "deposit.zip").unlink()
    times = {path: path.stat().st_mtime_ns for path in folder.rglob("*.*")}
    run()
    assert times == {path: path.stat().st_mtime_ns for path in folder.rglob("*.*")}
    assert len(server.seen) == 1
    with pytest.raises(InputError, match="SHA-256"):
        run(sha256="0" * 64)


def test_a_local_folder_or_zip_replaces_the_download(run, source, server, tmp_path):
    deposits.mat_per_field(source, responses())
    before = zipped(source)
    (tmp_path / "a.zip").write_bytes(before)
    for path in (source, tmp_path / "a.zip"):
        assert_same_study(run(path=str(path)), responses())
    assert zipped(source) == before
    doubled = {key: 2 * values for key, values in responses().items()}
    deposits.mat_per_field(source, doubled)
    replace_zip(tmp_path / "a.zip", zipped(source))
    assert_same_study(run(path=str(tmp_path / "a.zip")), doubled)
    with pytest.raises(InputError, match="no such zip"):
        run(path=str(tmp_path / "absent"))
    assert not server.seen


def test_each_step_is_due_until_it_is_done_and_after_a_change(server, source, tmp_path):
    def folder(reading=None, **settings):
        deposit = Deposit(doi=DOI, address=server.address, **EXPECTED | settings)
        return DepositFolder(deposit, Reading(**reading or {}), tmp_path / "results/deposits")

    deposits.mat_per_field(source, responses())
    server.content, own = zipped(source), folder()
    assert progress(own) == 0
    assert not server.seen and not (tmp_path / "results").exists()
    for number, step in enumerate((own.fetch, own.unpack, own.lay_out), 1):
        for _ in range(2):
            step()
            assert progress(own) == number
    assert progress(folder(n_mice=4)) == progress(folder({"variable": "resp"})) == 2
    assert progress(folder(sha256="0" * 64)) == 1
    own.sheet.write_text(own.sheet.read_text() + "\n")
    assert progress(own) == 2
    own.lay_out()
    replace_zip(own.archive, server.content)
    assert progress(own) == 1
    own.unpack()
    own.archive.unlink()
    assert progress(own) == 3
    shutil.rmtree(own.files)
    assert progress(own) == 0
    assert len(server.seen) == 1

    local = folder(path=str(source))
    local.lay_out()
    assert progress(local) == 3
    (source / "Mouse3_FOV1.mat").unlink()
    assert progress(local) == 2


def test_fields_of_other_sizes_are_named_once():
    folder = DepositFolder(Deposit(doi=DOI, **deposits.SIZES), Reading())
    odd = {"mouse": "m", "days": [1, 3], "shape": (2, 9, 5, 10), "duplicates": []}
    stimuli, days = folder.misfits([odd, odd])
    assert "found 5 stimuli" in stimuli and "found the days [1, 3]" in days


def test_the_steps_are_quick_to_import():
    code = "import sys, corrnet.io.deposit.steps; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"requests", "numpy", "pandas"} & set(loaded)


@pytest.fixture
def workflow(server, source, tmp_path):
    deposits.mat_per_field(source, responses({(1, 1): 21, (2, 1): 22, (3, 1): 23}))
    server.content = zipped(source)
    config = yaml.safe_load((ROOT / "config/gnode.yaml").read_bytes())
    config["deposit"] |= EXPECTED | {"address": server.address, "n_fields": 3, "n_neurons": 66}
    config |= {"robustness": False, "models": [], "n_resamples": 8, "n_halvings": 2}
    (tmp_path / "gnode.yaml").write_text(yaml.safe_dump(config))

    def workflow(*arguments):
        command = [sys.executable, *arguments, "--cores", "2", "--configfile", "gnode.yaml"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return workflow


@pytest.mark.parametrize("flag", ["--dry-run", "--list-rules", "--unlock"])
def test_planning_contacts_nothing_and_writes_nothing(workflow, server, tmp_path, flag):
    said = workflow("-m", "snakemake", "--snakefile", ROOT / "workflow/Snakefile", flag)
    assert flag == "--unlock" or "fetch" in said
    assert not server.seen
    assert not (tmp_path / "results").exists()


def test_the_workflow_runs_from_the_download_to_the_tables(workflow, server, tmp_path):
    workflow("-c", "from corrnet.cli import main; main()", "run", "tables")
    fields = pd.read_csv(tmp_path / "results/gnode/quality.csv")
    assert set(fields["mouse"]) == {"Mouse1", "Mouse2", "Mouse3"}
    tests = pd.read_csv(tmp_path / "results/gnode/tests.csv")
    assert {"before", "across", "after"} <= set(tests["period"])
    assert len(server.seen) == 1
