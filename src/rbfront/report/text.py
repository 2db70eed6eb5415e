"""Users' names and labels in a plot: never read as mathtext, and in a font that has them."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties, findfont, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation

_UNPRINTABLE = ("Cc", "Cn", "Cs", "Zl", "Zp")
_REGULAR = ("normal", 400)


def short(name: str, most: int = 36) -> str:
    """Cut from the middle, because long names tend to differ at their ends."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}" + "s" * (n != 1)


def write(artist: Text, text: str) -> None:
    text = one_line(text)
    artist.set(text=text, **_literal(text))


def label(axis: Axis, text: str) -> None:
    write(axis.set_label_text(""), text)


def name_ticks(axis: Axis, names: Sequence[str], at: Any = None, **style: Any) -> None:
    """Put the names `at` these places, or else at 0, 1, 2 and so on."""
    names = [one_line(short(name, 28)) for name in names]
    if axis.axis_name == "x" and len(names) * max(map(len, names)) > 40:  # type: ignore[attr-defined]
        style |= {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axis.set_ticks(
        range(len(names)) if at is None else at, names, **_literal("".join(names)), **style
    )


def legend(ax: Axes, entries: Sequence[tuple[Artist, str]]) -> None:
    """A legend under the finished x axis, where it hides no data and leaves room for a title."""
    depth = (ax.bbox.y0 - (ax.xaxis.get_tightbbox() or ax.bbox).y0) / ax.figure.dpi
    box = ax.legend(
        [artist for artist, _ in entries],
        ["-"] * len(entries),  # Matplotlib would drop a name that starts with an underscore.
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=ax.transAxes + ScaledTranslation(0, -depth, ax.figure.dpi_scale_trans),
        ncols=_columns(ax, [name for _, name in entries]),
        frameon=False,
        fontsize="small",
        borderaxespad=0.4,
        borderpad=0.2,
        columnspacing=1.2,
        handlelength=1.4,
        handletextpad=0.5,
    )
    for text, (_, name) in zip(box.get_texts(), entries, strict=True):
        write(text, name)


def _columns(ax: Axes, names: Sequence[str]) -> int:
    """As many legend columns as fit. A letter is about half an em wide, and a key three."""
    room = ax.bbox.width / ax.figure.dpi * 72 / FontProperties(size="small").get_size_in_points()
    widths = np.array([3 + 0.55 * len(name) for name in names])
    counts = range(2, len(names) + 1)
    return max((n for n in counts if sum(map(max, np.array_split(widths, n))) <= room), default=1)


def one_line(text: str) -> str:
    return "".join(" " if unicodedata.category(c) in _UNPRINTABLE else c for c in text)


def _literal(text: str) -> dict[str, Any]:
    families = list(mpl.rcParams["font.family"])
    if not text.isascii():
        font = FT2Font(findfont(FontProperties()))
        lacking = frozenset(c for c in text if not font.get_char_index(ord(c)))
        families += _families_with(lacking)
    return {"parse_math": False, "usetex": False, "fontfamily": families}


@cache
def _families_with(characters: frozenset[str]) -> tuple[str, ...]:
    """Installed fonts that have these characters. Matplotlib's placeholder font comes last."""
    regular = {f.name: f.fname for f in fontManager.ttflist if (f.style, f.weight) == _REGULAR}
    families = []
    for name in sorted(regular, key=lambda name: (name.startswith("Last Resort"), name)):
        if not characters:
            break
        try:
            font = FT2Font(regular[name])
        except (OSError, RuntimeError):  # Matplotlib's list outlives fonts that were removed.
            continue
        if found := {c for c in characters if font.get_char_index(ord(c))}:
            families.append(name)
            characters -= found
    return tuple(families)
