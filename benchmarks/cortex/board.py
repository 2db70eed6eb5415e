"""Build a C export for the board, and run it there."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from rbfront.export.c import header_of

PROGRAMS = "arm-none-eabi-gcc", "qemu-system-arm"
FUNCTIONS = "check", "gradient", "predict"  # In the order of firmware.c
COMPILE = (
    "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -O2 "
    "-ffunction-sections -fdata-sections"
)
_LINK = f"{COMPILE} -nostartfiles --specs=nano.specs -Wl,--gc-sections"
_MEMORY = "-Wl,--section-start=.vectors=0,-Ttext=0x400,-Tdata=0x20000000"
# With -icount, the emulated clock advances by instructions alone.
_RUN = (
    "qemu-system-arm -machine mps2-an386 -display none -monitor none -serial none -nic none "
    "-semihosting -icount shift=8 -kernel firmware.elf"
)


class Cost(NamedTuple):
    flash: int  # Bytes, with the tables and what it calls of libm
    stack: int  # Bytes, at most
    instructions: int  # At most


def run_on_board(source: str, raw: np.ndarray) -> tuple[np.ndarray, dict[str, Cost]]:
    """Return the (rows, outputs) of the raw rows, and what each function costs."""
    with TemporaryDirectory() as name:
        folder = Path(name)

        def shell(command: str, *more: str) -> str:
            options = {"cwd": folder, "check": True, "timeout": 600, "capture_output": True}
            return subprocess.run([*command.split(), *more], text=True, **options).stdout

        def flash(function: str) -> int:
            shell(f"{_LINK} -e rbfront_{function} model.o -o alone.elf -lm")
            code, data = shell("arm-none-eabi-size alone.elf").splitlines()[1].split()[:2]
            return int(code) + int(data)

        (folder / "model.c").write_text(source, encoding="utf-8")
        (folder / "model.h").write_text(header_of(source), encoding="utf-8")
        raw.astype("<f4").tofile(folder / "rows.bin")
        shell(f"{COMPILE} -Wall -Wextra -Wdouble-promotion -Werror -c model.c")
        firmware = str(Path(__file__).with_name("firmware.c"))
        linking = f"{_LINK} {_MEMORY} -u vectors -e reset -I. -o firmware.elf model.o"
        shell(linking, firmware, "-lm")
        shell(_RUN)
        words = np.fromfile(folder / "results.bin", "<u4").reshape(len(raw), -1)
        sizes = list(map(flash, FUNCTIONS))

    # An empty call and one of a thousand instructions calibrate the clock.
    (empty, thousand, *ticks), stacks = words[:, -10::2].T.astype(float), words[:, -5::2].T
    counts = 1000 * (np.max(ticks, axis=1) - empty.mean()) / (thousand - empty).mean()
    costs = map(Cost, sizes, stacks.max(axis=1).tolist(), counts.round().astype(int).tolist())
    return words[:, :-10].view("<f4").astype(float), dict(zip(FUNCTIONS, costs, strict=True))
