// A stand-in for the driver's library, libcuda, in which every call ends the program. Whatever
// bypasses the stand-in runtime arrives here: a closed library, a statically linked runtime, or the
// program itself. The message names that caller. This also keeps it away from a real GPU, which
// would not have the program's memory.

#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)

#include "runtime/cudart/stop.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/auxv.h>

enum {
    DEEPEST = 128 // stack frames to look through
};

static bool starts_with(const char *path, const char *name)
{
    return !strncmp(basename(path), name, strlen(name));
}

// Ends the program if it got here through a library, and names the function that it called there.
static void blame_library(void)
{
    void *frames[DEEPEST];
    int count = backtrace(frames, DEEPEST), i = 1;
    Dl_info program = {0}, frame = {0}, entry = {0};
    dladdr((void *)getauxval(AT_PHDR), &program);
    for (; i < count && dladdr(frames[i], &frame) && frame.dli_fbase != program.dli_fbase; i++) {
        const char *path = frame.dli_fname;
        if (!starts_with(path, "ld-") && !starts_with(path, "libc.so") &&
            !starts_with(path, "libdl.so") && !starts_with(path, "libcuda.so") &&
            !strstr(path, "san.so") &&
            (!entry.dli_fname || frame.dli_fbase == entry.dli_fbase || starts_with(path, "libcu")))
            entry = frame;
    }
    if (!entry.dli_fname)
        return;
    char reason[1024];
    if (starts_with(entry.dli_fname, "libcudart.so"))
        snprintf(reason, sizeof reason,
                 "the program uses NVIDIA's %s, and lanewise stands in for CUDA 13's runtime only; "
                 "build it with CUDA 13",
                 basename(entry.dli_fname));
    else
        snprintf(reason, sizeof reason,
                 "the program calls %s%s%s, which goes to the driver itself, and lanewise cannot "
                 "run that%s",
                 entry.dli_sname ? entry.dli_sname : "", entry.dli_sname ? " in " : "",
                 basename(entry.dli_fname),
                 starts_with(entry.dli_fname, "libcu")
                     ? ""
                     : "\nif the library is yours, link it with `-cudart shared`");
    rt_stop_program(reason);
}

static _Noreturn void explain(const char *call)
{
    char reason[256];
    snprintf(reason, sizeof reason,
             "the program calls %s, which is in a closed library that lanewise cannot run", call);
    if (call[2] >= 'a')
        rt_stop_program(reason);
    blame_library();
    rt_stop_program(!strcmp(call, "cuInit")
                        ? "the program calls cuInit, and lanewise stands in for "
                          "the CUDA runtime but not for the driver's interface"
                        : "the program has the CUDA runtime linked in statically; "
                          "build it with `-cudart shared`\n"
                          "in CMake, that is -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared");
}

#define ENTRY(name)                                                                                \
    __attribute__((visibility("default"))) int name(void);                                         \
    int name(void)                                                                                 \
    {                                                                                              \
        explain(#name);                                                                            \
    }

ENTRY(cuInit)
ENTRY(cuDriverGetVersion)
ENTRY(cuGetProcAddress)
ENTRY(cuGetProcAddress_v2)
// cuFFT gives up on a driver that lacks most functions, without calling any of them.
ENTRY(cufftCreate)
ENTRY(cufftPlan1d)
ENTRY(cufftPlan2d)
ENTRY(cufftPlan3d)
ENTRY(cufftPlanMany)
