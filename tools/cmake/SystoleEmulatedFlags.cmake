# How a host compiler builds kernels for the emulator, here and in systole-cc. These follow the program's own flags.
set(_systole_emulated_flags
    -ffp-contract=off -fno-strict-aliasing -Wno-unknown-pragmas
    # Lanes past an edge compute on garbage, which does no harm on a GPU.
    -fwrapv -fno-sanitize=bool,float-cast-overflow,shift,signed-integer-overflow
    # To detect use after return, AddressSanitizer would give every fiber megabytes of fake stack to cycle through.
    --param=asan-use-after-return=0 -Wno-unused-command-line-argument)
