"""What a user must be told of `monotonic_cst`: how sure it is, and what it costs."""

import math

from rbfront.model.model import Model

# Columns of the front's table
PROVED, UNCONSTRAINED = "monotone_proved", "unconstrained_error"

_TOLERATED = 1.1
_ROUNDING = 1e-4  # Of the target's deviation


def monotony_in_words(model: Model) -> str:
    """Empty for a model without constraints."""
    if PROVED not in model.member.errors:
        return ""
    how = "A thorough search found no exception, but this is not proved"
    how = "This is proved" if model.member.errors[PROVED] else how
    return f"Every size obeys the monotone constraints within the inputs' ranges. {how} for the chosen one."


def contradiction_in_words(model: Model) -> str:
    """Empty unless the constraints raise the least error by clearly more than chance would."""
    errors = model.member.errors
    if UNCONSTRAINED not in errors:
        return ""
    stage = "train" if math.isnan(model.member.validation_error) else "validation"
    held = min(member.errors[f"{stage}_error"] for member in model.front)
    free = min(member.errors[UNCONSTRAINED] for member in model.front)
    doubt = 2 * errors["validation_se"] if stage == "validation" else 0.0
    unit = float(model.network.scale[0]) if len(model.targets) == 1 else 1.0
    if not held > _TOLERATED * free + doubt + _ROUNDING * unit:
        return ""
    return (
        f"The monotone constraints hold, but they raise the least {stage} error from {free:.4g} "
        f"to {held:.4g}. The rows may contradict them: check their signs."
    )
