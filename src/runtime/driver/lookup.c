// Finds the driver's calls by name, and the names of its errors.

#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)

#include "runtime/driver/driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

// CUdriverProcAddressQueryResult, with its values
enum {
    FOUND,
    NOT_FOUND,
};

// The calls whose symbol has changed, each with its rows in rising order.
static const struct {
    const char *name, *suffix;
    int since; // the version of CUDA from which the name means that symbol
} versions[] = {
#define CU_VERSIONED(name, suffix, since) {#name, #suffix, since},
#include "runtime/driver/versions.def"
};

// The search is of this library alone, since the process may hold NVIDIA's too.
static void *find(const char *name, int version)
{
    const char *suffix = "";
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++)
        if (versions[i].since <= version && !strcmp(versions[i].name, name))
            suffix = versions[i].suffix;
    char symbol[256];
    Dl_info own = {0};
    snprintf(symbol, sizeof symbol, "%s%s", name, suffix);
    void *library = dladdr(versions, &own) ? dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL,
         *function = library && !strncmp(name, "cu", 2) ? dlsym(library, symbol) : NULL;
    if (library)
        dlclose(library);
    return function;
}

// The flags choose a default stream, and one function serves both.
RT_API(cuGetProcAddress_v2, const char *name, void **function, int version, uint64_t flags,
       int *status)
{
    (void)flags;
    if (!name || !function)
        return RT_InvalidValue;
    *function = find(name, version);
    (void)RT_STORE(status, *function ? FOUND : NOT_FOUND);
    return RT_Success;
}

RT_API(cuGetProcAddress, const char *name, void **function, int version, uint64_t flags)
{
    rt_error error = cuGetProcAddress_v2(name, function, version, flags, NULL);
    return error || *function ? error : RT_SymbolNotFound;
}

RT_API(cudaGetDriverEntryPointByVersion, const char *name, void **function, unsigned version,
       unsigned long long flags, int *status)
{
    return RT_QUERY(cuGetProcAddress_v2(name, function, (int)version, flags, status));
}

RT_API(cudaGetDriverEntryPoint, const char *name, void **function, unsigned long long flags,
       int *status)
{
    return cudaGetDriverEntryPointByVersion(name, function, CU_VERSION, flags, status);
}

RT_API(cudaGetFuncBySymbol, const void **function, const void *symbol)
{
    rt_kernel *k = NULL;
    return RT_CALL(rt_find_kernel(symbol, &k) ? RT_InvalidDeviceFunction
                                              : RT_STORE(function, symbol));
}

static rt_error describe(rt_error error, const char **out, bool by_name)
{
    switch (error) {
#define CU_ERROR(name, code, words)                                                                \
    case code:                                                                                     \
        return RT_STORE(out, by_name ? "CUDA_" #name : (words));
#include "runtime/driver/errors.def"
    }
    (void)RT_STORE(out, NULL);
    return RT_InvalidValue;
}

RT_API(cuGetErrorName, rt_error error, const char **name)
{
    return describe(error, name, true);
}

RT_API(cuGetErrorString, rt_error error, const char **words)
{
    return describe(error, words, false);
}
