"""What a user must be told of `monotonic_cst`: how sure it is, and what it costs."""

import math

from rbfront.model.model import Model

# Columns of the front's table
PROVED, UNCONSTRAINED = "monotone_proved", "unconstrained_error"

# A true constraint raises the training error too, by keeping a network from fitting the noise.
_TOLERATED = {"validation": 1.1, "training": 2.0}
_SMALL, _ROUNDING = 1e-3, 1e-6  # Of the target's deviation


def monotony_in_words(model: Model) -> str:
    """Empty for a model without constraints."""
    if PROVED not in model.member.errors:
        return ""
    proved = sum(bool(member.errors[PROVED]) for member in model.front)
    holds = "The monotone constraints hold within the inputs' ranges"
    if proved == len(model.front):
        return f"{holds}: proved for every size."
    chosen = "including" if model.member.errors[PROVED] else "but not"
    return (
        f"{holds}: proved for {proved} of {len(model.front)} sizes, {chosen} the chosen one. In "
        "the others a search found no exception."
    )


def contradiction_in_words(model: Model) -> str:
    """Empty unless the constraints clearly raise the least error, or overrule `noise=0`."""
    errors = model.member.errors
    if UNCONSTRAINED not in errors or model.cut_short:  # Haste would pass for a contradiction.
        return ""
    validated = [m.errors for m in model.front if not math.isnan(m.validation_error)]
    stage, key = ("validation", "validation_error") if validated else ("training", "train_error")
    compared = validated or [member.errors for member in model.front]
    best = min(compared, key=lambda own: own[key])
    free = min(own[UNCONSTRAINED] for own in compared)
    doubt = 2 * best["validation_se"] if validated else 0.0
    unit = float(model.network.scale[0]) if model.network.core.n_outputs == 1 else 1.0
    if best[key] > _TOLERATED[stage] * free + doubt + _SMALL * unit:
        return (
            f"The monotone constraints hold, but they raise the least {stage} error from about "
            f"{free:.3g} to {best[key]:.3g}. The rows may contradict them: check their signs."
        )
    if model.settings.get("noise") == 0 and errors["train_error"] > _ROUNDING * unit:
        return (
            "No network was found that obeys the monotone constraints and also passes through the "
            f"rows. The chosen one obeys, with a training error of {errors['train_error']:.3g}."
        )
    return ""
