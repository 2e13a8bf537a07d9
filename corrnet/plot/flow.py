"""How a fitted flow field moves from day to day."""

from pathlib import Path

import xarray as xr

from corrnet.plot.layout import Drawing, new_figure, thinned
from corrnet.plot.saving import save
from corrnet.plot.style import GREY, sequential, styled
from corrnet.presenting.words import number

N_COLUMNS, MAX_DAYS = 3, 11


def write_flow(fit: xr.Dataset, stem: str | Path) -> None:
    """Draw the result of `prism.fit_trajectories` as `stem` with .png, .pdf and .csv.

    A long series gets a panel for some evenly spaced days; the similarities and the CSV have all.
    """
    shown = thinned(fit.sizes["day"], MAX_DAYS)
    n_panels = len(shown) + 1
    n_rows, n_columns = -(-n_panels // N_COLUMNS), min(n_panels, N_COLUMNS)
    with styled():
        figure = new_figure(2.4 * n_rows, 2.35 * n_columns)
        panels = figure.subplots(n_rows, n_columns, squeeze=False).ravel()
        longest = float(abs(fit.flow).max())
        for axes, (day, own) in zip(panels, fit.isel(day=shown).groupby("day"), strict=False):
            own = own.squeeze("day")
            axes.quiver(
                *fit.points.values.T[:2],
                *own.flow.values.T[:2],
                color=GREY,
                angles="xy",
                scale=10 * longest,
            )
            for path, color in zip(
                own.trajectories.values, sequential(fit.sizes["stimulus"]), strict=True
            ):
                axes.plot(*path.T[:2], color=color, linewidth=0.6)
            prism, linear = (number(score, 2) for score in own.score.values)
            axes.set(
                title=f"Day {day:g}: R² {prism}, linear {linear}",
                xlabel="Component 1",
                ylabel="Component 2",
            )
        axes, days = panels[n_panels - 1], [f"{day:g}" for day in fit["day"].values[shown]]
        figure.colorbar(
            axes.imshow(fit.similarity, vmin=-1, vmax=1, cmap="RdBu_r"),
            label="Similarity of flows",
            shrink=0.7,
        )
        axes.set_xticks(shown, days, rotation=90 if len(days) > 6 else 0)
        axes.set_yticks(shown, days)
        axes.set(xlabel="Day, other trials", ylabel="Day")
        for axes in panels[n_panels:]:
            axes.remove()
        table = fit[["points", "flow"]].to_dataframe().reset_index()
        save(Drawing(figure, table), Path(stem), simulated="simulated" in fit.attrs)
