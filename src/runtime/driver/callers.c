// The driver's calls that the stand-in lacks. Each ends the program with a message.
//
// The one that matters most is cuGetExportTable. It hands out undocumented tables, without which
// NVIDIA's own runtime and its closed libraries cannot start. The message names that caller.

#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)

#include "runtime/driver/driver.h"

#include "runtime/cudart/stop.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/auxv.h>

enum {
    DEEPEST = 128 // stack frames to look through
};

#define RELINK                                                                                     \
    "build it with `-cudart shared`\n"                                                             \
    "in CMake, that is -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared; to change a build without editing "    \
    "it, set NVCC_APPEND_FLAGS=\"-cudart shared\""

// Python packages whose wheels hold a runtime of their own, by a part of their libraries' paths.
static const struct {
    const char *path, *name, *instead;
} packages[] = {
    {"/cupy", "CuPy",
     "give the source of a RawKernel to `lanewise.profile` with NumPy arrays, or launch it with "
     "cuda.core"},
    {"/warp/bin/", "Warp",
     "profile the .ptx or .cubin that Warp keeps in its kernel cache, with --kernel and --arg"},
    {"/torch/lib/", "PyTorch's CUDA build",
     "install PyTorch's CPU build; Triton's kernels then run on lanewise, with device=\"cuda\" "
     "redirected"},
    {"/cuda/bindings/", "cuda.bindings.runtime", "use cuda.bindings.driver or cuda.core instead"},
};

static bool starts_with(const char *path, const char *name)
{
    return !strncmp(basename(path), name, strlen(name));
}

static bool is_plumbing(const Dl_info *frame)
{
    Dl_info own = {0};
    const char *path = frame->dli_fname;
    dladdr(packages, &own);
    return frame->dli_fbase == own.dli_fbase || starts_with(path, "ld-") ||
           starts_with(path, "libc.so") || starts_with(path, "libdl.so") || strstr(path, "san.so");
}

/// The library that made a call.
typedef struct caller {
    Dl_info entry; // the function by which the program entered it; all zeros for the program itself
    size_t package; // its row in `packages`, or their number
} caller;

static caller find_caller(void)
{
    void *frames[DEEPEST];
    size_t none = sizeof packages / sizeof *packages;
    int count = backtrace(frames, DEEPEST);
    Dl_info program = {0}, frame = {0};
    caller found = {.package = none};
    dladdr((void *)getauxval(AT_PHDR), &program);
    for (int i = 1; i < count && dladdr(frames[i], &frame) && frame.dli_fbase != program.dli_fbase;
         i++) {
        if (is_plumbing(&frame))
            continue;
        for (size_t k = 0; k < none && found.package == none; k++)
            if (strstr(frame.dli_fname, packages[k].path))
                found.package = k;
        if (!found.entry.dli_fname || frame.dli_fbase == found.entry.dli_fbase ||
            starts_with(frame.dli_fname, "libcu"))
            found.entry = frame;
    }
    return found;
}

static _Noreturn void blame(caller c)
{
    char reason[1024];
    const char *path = c.entry.dli_fname, *function = c.entry.dli_sname;
    if (!path)
        rt_stop_program("the program has the CUDA runtime linked in statically; " RELINK);
    if (c.package < sizeof packages / sizeof *packages)
        snprintf(reason, sizeof reason,
                 "%s holds a CUDA runtime of its own, which needs undocumented parts of NVIDIA's "
                 "driver, so lanewise cannot run it\n%s",
                 packages[c.package].name, packages[c.package].instead);
    else if (starts_with(path, "libcudart.so"))
        snprintf(reason, sizeof reason,
                 "the program uses NVIDIA's %s, and lanewise stands in for CUDA 13's runtime only; "
                 "build it with CUDA 13",
                 basename(path));
    else
        snprintf(reason, sizeof reason,
                 "the program calls %s%s%s, which needs undocumented parts of NVIDIA's driver, so "
                 "lanewise cannot run it%s",
                 function ? function : "", function ? " in " : "", basename(path),
                 starts_with(path, "libcu") ? "" : "\nif the library is yours, " RELINK);
    rt_stop_program(reason);
}

// NVIDIA's compilers ask for a table too, and do without it.
RT_API(cuGetExportTable, const void **table)
{
    caller c = find_caller();
    if (!c.entry.dli_fname || !starts_with(c.entry.dli_fname, "libnv"))
        blame(c);
    (void)RT_STORE(table, NULL);
    return RT_NotSupported;
}

#define CU_UNSUPPORTED(name)                                                                       \
    RT_API(name, void)                                                                             \
    {                                                                                              \
        rt_unsupported(#name);                                                                     \
    }

#include "runtime/driver/unsupported.def"
