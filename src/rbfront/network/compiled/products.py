"""The Gram matrix, which is most of the cost of a tuning step."""

import numpy as np

from rbfront.network.compiled.blas import TRANSPOSED, UPPER, syrk
from rbfront.network.compiled.compiling import kernel, summing_kernel

_BLOCK = 1024
_FEW = 96  # With so few long rows, BLAS spends more time packing them than multiplying.


@kernel
def gram_of(rows: np.ndarray, out: np.ndarray) -> None:
    """Write the lower triangle of rows @ rows.T."""
    size, n = rows.shape
    if size <= min(_FEW, n // 2):
        _by_tiles(rows, out)
    else:
        syrk((UPPER, TRANSPOSED, size, n, 1.0, rows, n, 0.0, out, size))


@summing_kernel
def _by_tiles(rows: np.ndarray, out: np.ndarray) -> None:
    """Twelve sums at a time, which stay in registers."""
    size, n = rows.shape
    last = size - 1
    for i in range(size):
        for j in range(i + 1):
            out[i, j] = 0.0
    for start in range(0, n, _BLOCK):
        part = slice(start, start + _BLOCK)
        for i in range(0, size, 4):
            a, b = rows[i, part], rows[min(i + 1, last), part]
            c, d = rows[min(i + 2, last), part], rows[min(i + 3, last), part]
            for j in range(0, min(i + 4, size), 3):
                x, y, z = rows[j, part], rows[min(j + 1, last), part], rows[min(j + 2, last), part]
                ax = ay = az = bx = by = bz = cx = cy = cz = dx = dy = dz = 0.0
                for k in range(len(a)):
                    u, v, w = x[k], y[k], z[k]
                    e, f, g, h = a[k], b[k], c[k], d[k]
                    ax, ay, az = ax + e * u, ay + e * v, az + e * w
                    bx, by, bz = bx + f * u, by + f * v, bz + f * w
                    cx, cy, cz = cx + g * u, cy + g * v, cz + g * w
                    dx, dy, dz = dx + h * u, dy + h * v, dz + h * w
                sums = ax, ay, az, bx, by, bz, cx, cy, cz, dx, dy, dz
                for k in range(3 * min(4, size - i)):
                    if j + k % 3 <= i + k // 3:
                        out[i + k // 3, j + k % 3] += sums[k]
