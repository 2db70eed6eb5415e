"""What a file is, by its first bytes."""

import re

HEAD_BYTES = 4096
WORKBOOK, PARQUET, FMU = "a workbook", "a Parquet file", "an FMU"
MODEL, CHECKPOINT, PAGE = "an rbfront model", "an rbfront checkpoint", "a web page"

_START = rb"(?:\xef\xbb\xbf)?\s*"
# Each is long enough that no header of a table begins so. The first that fits counts.
_SIGNATURES = {
    "a NumPy .npz archive": rb"PK\x03\x04.{26}[ -~]+\.npy",
    "a zip archive": rb"PK\x03\x04.{26}(?!xl/|docProps/)[^\0-\x1f]+\.(?:csv|tsv|txt|dat)",
    FMU: rb"PK\x03\x04.{26}modelDescription\.xml",
    WORKBOOK: rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    PARQUET: rb"PAR1\x15",
    "compressed": rb"\x1f\x8b|BZh\d1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a",
    "a tar archive": rb".{257}ustar[\0 ][0 ]",
    "a NumPy .npy array": rb"\x93NUMPY",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "an HDF5 or netCDF file": rb"\x89HDF|CDF[\x01\x02\x05]",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "an Arrow or Feather file": rb"ARROW1\0|FEA1\0|\xff\xff\xff\xff",
    "an SQLite database": rb"SQLite format 3",
    "an R data file": rb"RD[XA][23]\n|X\n\0\0\0",
    "a Stata file": rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0",
    "an SPSS file": rb"\$FL[23]@",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "a PDF document": rb"%PDF-",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*",
    "an RTF document": rb"\{\\rtf",
    "an ARFF file": _START + rb"(?:%[^\n]*\n\s*)*(?i:@relation)\s",
    MODEL: _START + rb'\{\s*"format":\s*"rbfront model"',
    CHECKPOINT: _START + rb'\{\s*"format":\s*"rbfront checkpoint"',
    "JSON": _START + rb'(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[',
    PAGE: _START + rb"(?i:<!doctype html|<html|<table[ >])",
    "XML": _START + rb"<\?xml",
    "a LIBSVM file": rb"[-+]?[\d.]+ 1:[-\d.e]+ 2:[-\d.e]+\s",
}


def format_of(head: bytes) -> str | None:
    """Return what to call a file that begins so, or None if it may be plain text."""
    fitting = (name for name, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL))
    return next(fitting, None)
