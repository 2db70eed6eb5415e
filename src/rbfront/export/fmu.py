"""A Functional Mock-up Unit around the C export, for model exchange and co-simulation."""

import io
import platform
import shutil
import subprocess
import sys
import uuid
import warnings
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from rbfront.errors import ParameterError
from rbfront.export import c
from rbfront.export.fmu_description import build_description, model_description
from rbfront.export.literals import check_name
from rbfront.export.ranges import typical_row
from rbfront.export.text import fill_template, in_full, summary
from rbfront.model.model import Model

_COMPILERS = "cc", "gcc", "clang"
_ARCHITECTURES = {"amd64": "x86_64", "arm64": "aarch64", "i386": "x86", "i686": "x86"}


def render(model: Model, name: str = "rbfront_model", fmi_version: int | str = 2) -> bytes:
    check_name("name", name, "C")
    if str(fmi_version) not in ("2", "2.0", "3", "3.0"):
        raise ParameterError(f"$fmi_version must be 2 or 3, not {fmi_version!r}.", "fmi_version")
    version, network, start = int(float(fmi_version)), c.render(model, name), typical_row(model)
    token = f"{{{uuid.uuid5(uuid.NAMESPACE_OID, network)}}}"
    sources = {
        f"{name}_network.h": c.header_of(network),
        f"{name}_network.c": network,
        f"{name}_fmi.c": fill_template(
            "fmi.c.jinja",
            summary=summary(model),
            identifier=name,
            IDENTIFIER=name.upper(),
            version=version,
            token=token,
            columns=model.columns,
            start=list(map(in_full, start)),
        ),
    }
    compiled = [file for file in sources if file.endswith(".c")]
    files = {"modelDescription.xml": model_description(model, name, version, token, compiled)}
    files |= {f"sources/{file}": text.encode() for file, text in sources.items()}
    if version == 3:
        files["sources/buildDescription.xml"] = build_description(name, compiled)
    if binary := _binary(sources, compiled):
        files[_binary_path(name, version)] = binary

    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)  # With a fixed date, so equal models give equal files
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def _binary(sources: dict[str, str], compiled: list[str]) -> bytes | None:
    """A shared library for this computer. Without one, an importer must compile the sources."""
    if (compiler := next(filter(None, map(shutil.which, _COMPILERS)), None)) is None:
        cause = f"none of {', '.join(_COMPILERS)} is on the PATH"
    else:
        flags = ["-std=c99", "-O2", "-shared", "-fvisibility=hidden", "-DRBFRONT_WITHOUT_HEADERS"]
        flags += ["-static-libgcc"] if sys.platform == "win32" else ["-fPIC"]
        with TemporaryDirectory() as folder:
            for file, text in sources.items():
                Path(folder, file).write_text(text, encoding="utf-8")
            command = [compiler, *flags, *compiled, "-o", "library.out", "-lm"]
            done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
            if not done.returncode:
                return Path(folder, "library.out").read_bytes()
        cause = f"{compiler} failed: {done.stderr.decode(errors='replace').strip()[:300]}"
    warnings.warn(
        f"The FMU holds sources and no binary, since {cause}. Install a C compiler and export "
        "again, or let the importing tool compile it.",
        stacklevel=5,
    )
    return None


def _binary_path(name: str, version: int) -> str:
    system, machine = platform.system().lower(), platform.machine().lower()
    bits = 64 if sys.maxsize > 2**32 else 32
    architecture = _ARCHITECTURES.get(machine, machine)
    if (architecture, bits) == ("x86_64", 32):
        architecture = "x86"
    folder = f"{architecture}-{system}" if version == 3 else f"{system.replace('dows', '')}{bits}"
    suffix = {"windows": "dll", "darwin": "dylib"}.get(system, "so")
    return f"binaries/{folder}/{name}.{suffix}"
