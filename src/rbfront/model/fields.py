"""A field's parts to a model file, and back. What is as wide as the field is written once."""

from dataclasses import fields
from typing import Any

from rbfront.model.front import Front, Member
from rbfront.model.intervals import Calibration, FieldCalibration
from rbfront.model.schema import SavedBasis, SavedFieldErrors, SavedMember


def saved_basis(front: Front) -> SavedBasis | None:
    if not (basis := front.members[0].network.basis):
        return None
    outside = next((found.outside for member in front if (found := _of_field(member))), None)
    return SavedBasis(basis.mean, basis.modes, basis.scale, outside)


def split_calibration(member: Member) -> tuple[Any, SavedFieldErrors | None]:
    if not (found := _of_field(member)):
        return member.calibration, None
    plain = Calibration(*(getattr(found, entry.name) for entry in fields(Calibration)))
    return (plain,), SavedFieldErrors(found.root, found.size)


def joined_calibration(entry: SavedMember, basis: SavedBasis | None) -> Any:
    if not (basis and (entry.calibration or entry.ball_calibration)):
        return entry.ball_calibration or entry.calibration
    if not (entry.calibration and entry.field_errors and basis.outside is not None):
        raise ValueError("a field's calibration needs the pattern of its errors")
    (plain,), errors = entry.calibration, entry.field_errors
    return (
        FieldCalibration(**vars(plain), root=errors.root, outside=basis.outside, size=errors.size),
    )


def _of_field(member: Member) -> FieldCalibration | None:
    first = member.calibration[0] if isinstance(member.calibration, tuple) else None
    return first if isinstance(first, FieldCalibration) else None
