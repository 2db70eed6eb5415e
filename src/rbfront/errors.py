"""A refusal that knows which parameters it speaks of, and a warning that can be filtered."""

from collections.abc import Callable
from string import Template


class ParameterError(ValueError):
    """In the `text`, $name stands for one of the `names`, or for one of the `settings`."""

    def __init__(self, text: str, /, *names: str, **settings: object) -> None:
        self.text, self.names, self.settings = text, names, settings
        super().__init__(self.worded(str, "{}={!r}"))

    def worded(self, spell: Callable[[str], str], setting: str) -> str:
        """The message for a caller who spells names, and joins them to values, in this way."""
        words = {name: setting.format(spell(name), value) for name, value in self.settings.items()}
        return Template(self.text).safe_substitute(words | {n: spell(n) for n in self.names})


class OutlierWarning(UserWarning):
    """A fit set aside cells that are not measurements."""


class ConstraintWarning(UserWarning):
    """A fit obeyed `monotonic_cst`, at a clear cost in error."""
