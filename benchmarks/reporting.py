"""The tables of the accuracy benchmark, from stored results."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cases import HELD_OUT, LEAST_FUNCTION_ERROR, SUITES
from benchmarks.papers import YU_HE
from benchmarks.tables import RESULTS, geometric_mean, print_table

KEY = ["suite", "set", "split"]
FIFTHS = [f"coverage_fifth_{k}" for k in range(1, 6)]  # From the lowest predictions up
POOLS = {
    "tables and pmlb's": ["tables", "pmlb-tables", "friedman"],
    "all classification": ["classification", "pmlb-classification"],
}


def stored_peers() -> pd.DataFrame:
    """The careful process is the more accurate of its two kernels, and takes the time of both."""
    peers = pd.read_csv(RESULTS / "peers.csv")
    peers["error"] = peers["error"].fillna(peers["log_loss"])
    is_kernel = peers["peer"].isin(["gp-gaussian", "gp-matern"])
    both = peers[is_kernel].assign(peer="careful process")
    both["fit_seconds"] = both.groupby(KEY)["fit_seconds"].transform("sum")
    return pd.concat([peers[~is_kernel], both.sort_values("error").drop_duplicates(KEY)])


def ratios_by_set(ours: pd.DataFrame, peers: pd.DataFrame) -> pd.DataFrame:
    """Ours against each peer, on the splits that the peer has."""
    pairs = ours.merge(peers, on=KEY, suffixes=("", "_peer"))
    pairs["ratio"] = pairs["error"] / pairs["error_peer"]
    pairs["time"] = pairs["fit_seconds"] / pairs["fit_seconds_peer"]
    pairs["points"] = 100 * (pairs["accuracy"] - pairs["accuracy_peer"])
    means = {"ratio": geometric_mean, "time": geometric_mean, "points": "mean"}
    return pairs.groupby(["suite", "set", "peer"], sort=False).agg(means).reset_index()


def report_sets(suite: str, ours: pd.DataFrame, ratios: pd.DataFrame) -> None:
    means = {"units": "mean", "parameters": "mean", "fit_seconds": "mean", "error": geometric_mean}
    table = ours.groupby("set", sort=False).agg(means)
    table = table.join(ratios.pivot_table("ratio", "set", "peer").add_prefix("over "))
    if SUITES[suite].classifies:
        table["accuracy"] = ours.groupby("set")["accuracy"].mean()
        table = table.join(ratios.pivot_table("points", "set", "peer").add_prefix("points over "))
    print_table(suite, table.rename(lambda name: name + "*" * (name in HELD_OUT)).reset_index())


def report_summary(ratios: pd.DataFrame) -> None:
    rows = []
    for name, suites in ({suite: [suite] for suite in ratios["suite"]} | POOLS).items():
        for peer, sets in ratios[ratios["suite"].isin(suites)].groupby("peer"):
            held = sets["set"].isin(HELD_OUT)
            for part, some in (("all", sets), ("held out", sets[held])):
                if len(some):
                    rows.append(
                        {
                            "suite": name,
                            "peer": peer,
                            "sets": f"{part} ({len(some)})",
                            "error": geometric_mean(some["ratio"]),
                            "worst": some["ratio"].max(),
                            "over 1.5": (some["ratio"] > 1.5).mean(),
                            "points of accuracy": some["points"].mean(),
                            "time": geometric_mean(some["time"]),
                        }
                    )
    print_table("Ours over each peer's, as geometric means over the sets", pd.DataFrame(rows))


def report_friedman(ours: pd.DataFrame, data: Path) -> None:
    published = pd.read_csv(data / "pmlb" / "srbench.csv").query("method == 'Operon'")
    table = (1 - ours["error"] ** 2).groupby(ours["set"]).median().to_frame("median R²")
    table["Operon's"] = published.set_index("dataset")["r2_test"]
    print_table("Friedman's sets", table.reset_index())


def report_yu_he(ours: pd.DataFrame) -> None:
    rows = [
        {
            "set": name + "*" * (name in HELD_OUT),
            "splits": len(runs),
            "accuracy": f"{runs['accuracy'].mean():.4f}",
            "deviation": runs["accuracy"].std(),
            "units": runs["units"].mean(),
            "published accuracy": f"{YU_HE[name]['de'].accuracy:.4f}",
            "published units": YU_HE[name]["de"].n_units,
            "seconds to fit": runs["fit_seconds"].mean(),
        }
        for name, runs in ours.groupby("set", sort=False)
    ]
    print_table("Yu and He's protocol: random 60/40 splits", pd.DataFrame(rows))


def report_honesty(ours: pd.DataFrame) -> None:
    """Print how well validation foretells the test error, and how well it picks the size."""
    groups = dict(list(ours.groupby("suite", sort=False)))
    # Yu and He's many splits of four small sets would outweigh all the others.
    pooled = ours[ours["suite"] != "yu-he"]
    groups |= {"all but yu-he": pooled, "held-out of those": pooled[pooled["set"].isin(HELD_OUT)]}
    groups["all tables"] = ours[ours["suite"].str.contains("tables")]
    groups["all simulators"] = ours[ours["suite"].str.match("functions|simulators")]
    rows = []
    for name, runs in groups.items():
        if len(runs):
            stated, error = (
                runs[column].clip(LEAST_FUNCTION_ERROR) for column in ("validation_error", "error")
            )
            ratio = stated / error
            rows.append(
                {
                    "suite": name,
                    "cases": len(runs),
                    "validation / test": geometric_mean(ratio),
                    "within 0.75-1.33": ratio.between(0.75, 1.33).mean(),
                    "within 0.5-2": ratio.between(0.5, 2).mean(),
                    "chosen / best size": geometric_mean(runs["error"] / runs["best_error"]),
                    "90% coverage": runs["coverage"].mean(),
                    "on the worst set": runs.groupby(["suite", "set"])["coverage"].mean().min(),
                    "extrapolating": runs["extrapolating"].mean(),
                }
            )
    print_table("What the model says of itself, against the test rows", pd.DataFrame(rows))


def report_intervals(ours: pd.DataFrame, peers: pd.DataFrame) -> None:
    """CRPS is over that of the stored Gaussian process with the lowest test error on each case."""
    ours = ours.reindex(columns=[*KEY, "coverage", *FIFTHS, "crps"]).dropna()
    peers = peers.reindex(columns=[*KEY, "error", "crps"]).dropna()
    ours = ours.merge(
        peers.sort_values("error").drop_duplicates(KEY), "left", KEY, suffixes=("", "_peer")
    )
    rows = []
    for name, runs in [*ours.groupby("suite", sort=False), ("all", ours)]:
        ratios = (runs["crps"] / runs["crps_peer"]).dropna()
        fifths = runs.groupby(["suite", "set"])[FIFTHS].mean().mean()
        rows.append(
            {
                "suite": name,
                "cases": len(runs),
                "coverage": runs["coverage"].mean(),
                "cases with 80%": (runs["coverage"] >= 0.8).mean(),
                **fifths.rename(lambda column: column.removeprefix("coverage_")),
                "CRPS / process's": geometric_mean(ratios) if len(ratios) else np.nan,
                "cases compared": len(ratios),
            }
        )
    print_table("90% intervals, also by fifths of the predicted values", pd.DataFrame(rows))


def report(ours: pd.DataFrame, data: Path) -> None:
    peers = stored_peers()
    ratios = ratios_by_set(ours, peers)
    for suite, runs in ours.groupby("suite", sort=False):
        if suite == "yu-he":
            report_yu_he(runs)
        else:
            report_sets(suite, runs, ratios[ratios["suite"] == suite])
        if suite == "friedman":
            report_friedman(runs, data)
    report_summary(ratios)
    report_honesty(ours)
    report_intervals(ours, peers)
    print("`*` held out while choosing defaults.")
