"""What a fit set aside, and what its user must be told, in words."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta

if TYPE_CHECKING:
    from rbfront.model.model import Model

WITH_OUTLIERS = "validation_error_with_outliers"  # A column of the front's table
_MOST_LISTED = 6


@dataclass(frozen=True)
class SetAside:
    """Cells of one column with one reason. Their rows and measured values are not kept."""

    column: str
    is_target: bool
    count: Annotated[int, Meta(ge=1)]
    reason: Literal["code", "stray"]
    code: float | None = None

    def __str__(self) -> str:
        cells = f"{self.count:,} value{'s' * (self.count > 1)} of {self.column!r}"
        if self.code is None:
            return f"{cells} far from what the other rows predict"
        return f"{cells} written as the code {self.code:g}"


def outliers_in_words(model: "Model") -> str:
    """Empty if nothing was set aside."""
    if not (groups := model.set_aside):
        return ""
    more = "; and more" * (len(groups) > _MOST_LISTED)
    sentences = [f"Set aside {'; '.join(map(str, groups[:_MOST_LISTED]))}{more}."]
    if not all(group.is_target for group in groups):
        sentences.append("An input's code counts as missing, in predictions too.")
    if any(group.is_target for group in groups):
        in_field = "Such a cell counts as a gap, and the rest of its row is used."
        alone = "A row with such a target is left out."
        sentences.append(in_field if model.network.basis else alone)
    if math.isfinite(error := model.member.errors.get(WITH_OUTLIERS, math.nan)):
        unit = " standard deviations" * (not model.has_own_units)
        sentences.append(
            f"The validation RMSE is {model.member.validation_error:.4g}{unit} without those "
            f"rows, and {error:.4g} with them."
        )
    return " ".join(sentences)


def guessing_in_words(model: "Model") -> str:
    """Empty unless validation found the inputs to be of no use."""
    if model.beats_guessing or model.forecasting is not None:
        return ""
    guess = "the mean" if model.classes is None else "each class by its share of the rows"
    return (
        f"No size beats guessing {guess}: on unseen rows, the inputs told no more of the "
        "target than chance would. More rows, or other inputs, may help."
    )
