"""The shortcuts that `save` takes must not show. All data here are simulated."""

import gc
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from small_analysis import changed, small_analysis

from corrnet.plot import _fast_labels, catalog, saving
from corrnet.plot.layout import Drawing, bin_axis, new_figure
from corrnet.plot.saving import save
from corrnet.plot.style import styled

TABLE = pd.DataFrame({"x": [1]})


def offsets(axes):
    axes.plot([1e7, 3e7], [1e-7, 4e-7])
    axes.set(xlabel="Two\nlines", ylabel="AVATAR", title="τ → 1")


def logarithmic(axes):
    axes.plot([300, 2], [-1, 1])
    axes.set(xscale="log", xlim=(400, 1))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")


def named(axes):
    bin_axis(axes, ["Мышь", "$a$", "Köln", "last"], "Größe")
    axes.get_xticklabels()[1].set(weight="bold", color="red")
    axes.set_yticks([])


def colour_bars(axes):
    image = axes.imshow([[0, 1], [2, 3]])
    axes.figure.colorbar(image, ax=axes, label="Beside")
    axes.figure.colorbar(image, cax=axes.inset_axes((-0.6, 0, 0.05, 1)), label="Inset")


def gridded(axes):
    axes.grid(axis="y")
    axes.tick_params(labelbottom=False)


@pytest.mark.parametrize("fill", [offsets, logarithmic, named, colour_bars, gridded])
def test_a_saved_figure_looks_as_matplotlib_draws_it(tmp_path, fill):
    with styled():
        plain, quick = new_figure(1.6, 3), new_figure(1.6, 3)
        for figure in (plain, quick):
            fill(figure.subplots())
        plain.savefig(tmp_path / "plain.png")
        save(Drawing(quick, TABLE), tmp_path / "quick", simulated=False)
    plain, quick = (
        np.asarray(Image.open(tmp_path / f"{name}.png").convert("L"), int)
        for name in ("plain", "quick")
    )
    assert abs(plain - quick).max() < 40


def test_a_pdf_names_the_real_font_and_maps_its_letters_to_text(tmp_path):
    with styled():
        offsets((figure := new_figure(1.6, 3)).subplots())
        save(Drawing(figure, TABLE), tmp_path / "a", simulated=False)
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert set(re.findall(rb"/BaseFont /[A-Z]{6}\+(\S+)", pdf)) == {b"DejaVuSans"}
    assert b"/ToUnicode" in pdf and b"/Type3" not in pdf


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_rerun_gives_identical_files_with_any_number_of_processes(tmp_path, monkeypatch):
    monkeypatch.setattr(catalog, "FIGURES", catalog.FIGURES[:2])
    _fast_labels._typeset.cache_clear()  # so that only the second time finds anything ready
    _fast_labels._small_copy.cache_clear()
    runs = []
    for n_processes in (1, 2):
        folder = tmp_path / str(n_processes)
        captions = catalog.write_figures(small_analysis(), folder, n_processes)
        runs.append((captions, files_in(folder)))
    assert runs[0] == runs[1] and len(runs[0][1]) == 6
    assert gc.isenabled()


def test_a_rerun_that_fails_leaves_the_earlier_files(tmp_path, monkeypatch):
    monkeypatch.setattr(catalog, "FIGURES", catalog.FIGURES[:1])
    analysis = small_analysis()
    catalog.write_figures(analysis, tmp_path)
    earlier = files_in(tmp_path)
    halved = analysis.tables["correlogram"].eval("correlation = correlation / 2")
    monkeypatch.setattr(saving, "write_csv", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        catalog.write_figures(changed(analysis, correlogram=halved), tmp_path)
    assert files_in(tmp_path) == earlier and gc.isenabled()
