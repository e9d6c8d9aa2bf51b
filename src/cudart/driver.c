// A stand-in for the driver's library, libcuda, that serves nothing. Whatever goes round the
// stand-in runtime comes here: a closed library, a runtime that is linked statically, or the
// program itself. This names it, and keeps it from a real GPU that would not have the program's
// memory.

#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)

#include "cudart/farewell.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/auxv.h>

enum {
    DEEPEST = 128
};

static _Noreturn void explain(const char *call)
{
    void *frames[DEEPEST];
    int count = backtrace(frames, DEEPEST);
    Dl_info own = {0}, program = {0}, frame = {0}, entry = {0};
    dladdr(frames[0], &own);
    dladdr((void *)getauxval(AT_PHDR), &program);
    // The outermost of the libraries' frames is what the program called.
    for (int i = 1; i < count && dladdr(frames[i], &frame) && frame.dli_fbase != program.dli_fbase;
         i++)
        if (frame.dli_fbase != own.dli_fbase &&
            (!entry.dli_fname || frame.dli_fbase == entry.dli_fbase ||
             strstr(frame.dli_fname, "/libcu")))
            entry = frame;
    const char *library = entry.dli_fname ? basename(entry.dli_fname) : NULL;
    char reason[1024];
    if (library && !strncmp(library, "libcudart.so", strlen("libcudart.so")))
        snprintf(reason, sizeof reason,
                 "the program uses NVIDIA's %s, and lanewise stands in for CUDA 13's runtime only; "
                 "build it with CUDA 13",
                 library);
    else if (library && strncmp(library, "libc.so", strlen("libc.so")) != 0)
        snprintf(reason, sizeof reason,
                 "the program calls %s%s%s, which goes to the driver itself, and lanewise cannot "
                 "run that\nif the library is yours, link it with `-cudart shared`",
                 entry.dli_sname ? entry.dli_sname : "", entry.dli_sname ? " in " : "", library);
    else if (!strcmp(call, "cuInit"))
        snprintf(reason, sizeof reason,
                 "the program calls cuInit, and lanewise stands in for the CUDA runtime but not "
                 "for the driver's interface");
    else
        snprintf(reason, sizeof reason,
                 "the program has the CUDA runtime linked in statically; build it with `-cudart "
                 "shared`\n"
                 "in CMake, that is -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared");
    rt_farewell(reason);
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
