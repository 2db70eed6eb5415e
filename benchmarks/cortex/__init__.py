"""The single-precision C export on a Cortex-M4, as QEMU's MPS2 AN386 board emulates it."""
