"""Draw the README's picture from its own example: python -m benchmarks.picture"""

import argparse
import re
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib.figure import Figure

from rbfront.report import plot_fit, plot_front

ROOT = Path(__file__).parents[1]


def run_example() -> dict:
    """Its variables. It prints the output that the README shows."""
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    names: dict = {}
    with TemporaryDirectory() as folder, chdir(folder):
        exec(code, names)
    return names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "docs" / "images" / "front.png")
    options = parser.parse_args()
    example = run_example()

    figure = Figure(figsize=(10, 4.2), layout="constrained")
    figure.get_layout_engine().set(wspace=0.06, w_pad=0.1, h_pad=0.1)
    left, right = figure.subplots(1, 2)
    plot_front(example["model"], ax=left)
    plot_fit(example["model"], example["X"], example["y"], ax=right)
    left.set_title("The front: the best network of each size", loc="left", weight="bold", size=11)
    right.set_title("The chosen network and its units", loc="left", weight="bold", size=11)
    figure.savefig(options.output, dpi=160)


if __name__ == "__main__":
    main()
