"""Users' names as Python identifiers."""

import keyword
import re
import unicodedata
from collections.abc import Callable, Sequence


class Identifiers:
    """Hands out legal names that differ from each other, and from those that are `reserved`."""

    def __init__(self, reserved: Callable[[str], object]) -> None:
        self.reserved = reserved
        self.taken: set[str] = set()
        self.counts: dict[str, int] = {}  # The last suffix of each stem

    def claim(self, names: Sequence[str]) -> list[str]:
        """Names that can stay as they are go first, so that no respelled one takes their place."""
        order = sorted(range(len(names)), key=lambda k: self._stem(names[k]) != names[k])
        chosen = {k: self._unused(self._stem(names[k])) for k in order}
        return [chosen[k] for k in range(len(names))]

    def _stem(self, name: str) -> str:
        name = unicodedata.normalize("NFKC", name)  # As Python does, so that "ﬁ" is "fi"
        if not (name.isidentifier() and name.isprintable()) or re.fullmatch("__.*__", name):
            spaced = (c if f"a{c}".isidentifier() and c.isprintable() else "_" for c in name)
            name = re.sub("_+", "_", "".join(spaced)).strip("_") or "unnamed"
            name = name if name.isidentifier() else f"_{name}"
        return f"{name}_" if keyword.iskeyword(name) or self.reserved(name) else name

    def _unused(self, stem: str) -> str:
        name = stem
        while name in self.taken:
            self.counts[stem] = self.counts.get(stem, 1) + 1
            name = f"{stem.rstrip('_')}_{self.counts[stem]}"
        self.taken.add(name)
        return name
