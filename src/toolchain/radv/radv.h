// lanewise-radv-worker compiles one shader with Mesa's RADV, and needs no GPU.
//
//   lanewise-radv-worker PROCESSOR NAMES compute|vertex|pixel ENTRY WAVE FILE
//
// NAMES are Mesa's names for the processor, in one argument with spaces between them.
// It prints a listing, with LLVM's remarks for the registers and a `Resource` remark for each
// binding.
#ifndef LW_TOOLCHAIN_RADV_RADV_H
#define LW_TOOLCHAIN_RADV_RADV_H

#define RADV_SAYS "lanewise-radv-worker: "

enum {
    RADV_FAILED = 1,
    RADV_MISSING = 3,
};

#endif
