// The calls that nvcc puts before `main`, to pair the host's functions and variables with names in
// a fat binary. Such a module goes to lanewise only when something in it is used. The modules that
// a program loads by itself are kept here too.

#include "runtime/cudart/runtime.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct rt_module {
    const void *binary; // NULL once its library is closed
    size_t size;
    lw_code_form form;
    bool is_dynamic; // the program loaded it as it ran, and `binary` is a copy
    struct rt_module *next;
    struct symbol_entry *symbols;
    uint64_t id;         // lanewise's id for it; 0 if it has no code for the card
    unsigned generation; // rt.generation + 1 when it was loaded; 0 if it never was
    bool placed;         // host code has been given the addresses of its managed variables
} module;

// A kernel or a variable, which the program names by an address on the host.
typedef struct symbol_entry {
    const void *host;
    struct symbol_entry *next;
    module *owner;
    const char *symbol;
    enum {
        KERNEL,
        VARIABLE,
        MANAGED // `host` is a pointer that the program reads through
    } kind;
    unsigned generation;
    rt_kernel kernel;
} symbol_entry;

static module *modules, **last_module = &modules;
static void *symbols;

static int compare(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const symbol_entry *)left)->host,
              b = (uintptr_t)((const symbol_entry *)right)->host;
    return (a > b) - (a < b);
}

const void *rt_first_fat_binary(size_t *size)
{
    const module *m = modules;
    while (m && !(m->binary && m->symbols && !m->is_dynamic))
        m = m->next;
    *size = m ? m->size : 0;
    return m ? m->binary : NULL;
}

static rt_error load(module *m)
{
    if (m->generation != rt.generation + 1)
        m->id = rt_ask_with((lw_message){.kind = LW_ASK_MODULE, .values = {m->form}}, m->binary,
                            m->size, NULL)
                    .values[0];
    m->generation = rt.generation + 1;
    return m->id ? RT_Success : RT_NoKernelImageForDevice;
}

static lw_message ask_about(const symbol_entry *e, void **more)
{
    lw_message request = {.kind = e->kind == KERNEL ? LW_ASK_KERNEL : LW_ASK_VARIABLE,
                          .values = {e->owner->id, e->kind == MANAGED ? LW_MEMORY_MANAGED_VARIABLE
                                                                      : LW_MEMORY_VARIABLE}};
    return rt_ask_with(request, e->symbol, strlen(e->symbol), more);
}

static symbol_entry *find(const void *host)
{
    symbol_entry **found = tfind(&(symbol_entry){.host = host}, &symbols, compare);
    return found ? *found : NULL;
}

rt_error rt_find_kernel(const void *function, rt_kernel **kernel)
{
    symbol_entry *e = find(function);
    if (!e || e->kind != KERNEL)
        return RT_InvalidDeviceFunction;
    if (load(e->owner))
        return RT_NoKernelImageForDevice;
    if (e->generation != e->owner->generation) {
        void *attributes = NULL;
        free(e->kernel.attributes);
        e->kernel = (rt_kernel){
            .id = ask_about(e, &attributes).values[0], .symbol = e->symbol, .carveout = -1};
        e->kernel.attributes = attributes;
        e->kernel.most_dynamic_shared =
            attributes ? RT_STATIC_SHARED - (int)e->kernel.attributes->shared : 0;
        e->generation = e->owner->generation;
    }
    *kernel = &e->kernel;
    return e->kernel.attributes ? RT_Success : RT_InvalidDeviceFunction;
}

// The program names a managed variable by its address on the device.
rt_error rt_find_variable(const void *variable, char **address, size_t *size)
{
    const symbol_entry *e = find(variable);
    rt_allocation found = e ? (rt_allocation){0} : rt_find(variable);
    if (e && e->kind != KERNEL) {
        if (load(e->owner))
            return RT_NoKernelImageForDevice;
        lw_message answer = ask_about(e, NULL);
        found = (rt_allocation){(char *)(uintptr_t)answer.values[0], answer.values[1],
                                LW_MEMORY_VARIABLE, 0};
    }
    *address = found.start;
    *size = found.size;
    return found.start &&
                   (e || (found.start == variable && found.kind == LW_MEMORY_MANAGED_VARIABLE))
               ? RT_Success
               : RT_InvalidSymbol;
}

static rt_error describe_variable(const void *variable, void **address, size_t *size)
{
    char *start = NULL;
    size_t room = 0;
    rt_error error = rt_find_variable(variable, &start, &room);
    if (error)
        return error;
    return address ? RT_STORE(address, start) : RT_STORE(size, room);
}

RT_API(cudaGetSymbolAddress, void **address, const void *variable)
{
    return RT_CALL(describe_variable(variable, address, NULL));
}

RT_API(cudaGetSymbolSize, size_t *size, const void *variable)
{
    return RT_CALL(describe_variable(variable, NULL, size));
}

// A symbol with no address on the host is known by that of its entry.
static symbol_entry *add_symbol(module *m, const void *host, const char *symbol, unsigned kind)
{
    symbol_entry *e = rt_new(sizeof *e);
    *e = (symbol_entry){
        .host = host ? host : e, .next = m->symbols, .owner = m, .symbol = symbol, .kind = kind};
    m->symbols = e;
    // A template is in every file that uses it, under one address. The first is as good as any.
    tsearch(e, &symbols, compare);
    return e;
}

static void add(module *m, const void *host, const char *symbol, unsigned kind)
{
    rt_lock(true);
    add_symbol(m, host, symbol, kind);
    rt_lock(false);
}

static module *add_module(const void *binary, size_t size)
{
    module *m = rt_new(sizeof *m);
    *m = (module){.binary = binary, .size = size};
    *last_module = m;
    last_module = &m->next;
    return m;
}

static void remove_module(module *m)
{
    for (symbol_entry *e = m->symbols; e; e = e->next)
        if (find(e->host) == e)
            tdelete(e, &symbols, compare);
    if (m->is_dynamic)
        free((void *)m->binary);
    m->binary = NULL;
}

static bool is_open(const module *wanted)
{
    const module *m = modules;
    while (m && m != wanted)
        m = m->next;
    return m && m->is_dynamic && m->binary;
}

rt_error rt_open_module(module **out, lw_code_form form, const void *code, size_t size)
{
    if (!out)
        return RT_InvalidValue;
    module *m = add_module(memcpy(rt_new(size), code, size), size);
    m->form = form;
    m->is_dynamic = true;
    rt_error error = load(m);
    if (error)
        remove_module(m);
    *out = error ? NULL : m;
    return error;
}

rt_error rt_close_module(module *m)
{
    if (!is_open(m))
        return RT_InvalidResourceHandle;
    remove_module(m);
    return RT_Success;
}

static rt_error find_named(module *m, const char *symbol, unsigned kind, const void **handle)
{
    if (!is_open(m))
        return RT_InvalidResourceHandle;
    if (!symbol)
        return RT_InvalidValue;
    symbol_entry *e = m->symbols;
    while (e && (e->kind != kind || strcmp(e->symbol, symbol) != 0))
        e = e->next;
    size_t size = strlen(symbol) + 1;
    *handle = e ? e : add_symbol(m, NULL, memcpy(rt_new(size), symbol, size), kind);
    return RT_Success;
}

rt_error rt_kernel_named(module *m, const char *symbol, const void **handle)
{
    const void *found = NULL;
    rt_kernel *kernel = NULL;
    rt_error error = find_named(m, symbol, KERNEL, &found);
    if (error)
        return error;
    return rt_find_kernel(found, &kernel) ? RT_SymbolNotFound : RT_STORE(handle, found);
}

rt_error rt_variable_named(module *m, const char *symbol, lw_memory_kind kind, void **address,
                           size_t *size)
{
    const void *found = NULL;
    char *start = NULL;
    size_t room = 0;
    rt_error error = find_named(m, symbol, kind == LW_MEMORY_VARIABLE ? VARIABLE : MANAGED, &found);
    if (error)
        return error;
    if (rt_find_variable(found, &start, &room))
        return RT_SymbolNotFound;
    (void)RT_STORE(address, start);
    (void)RT_STORE(size, room);
    return RT_Success;
}

static rt_error place_managed(module *m)
{
    m->placed = true;
    char *address = NULL;
    for (const symbol_entry *e = m->symbols; e; e = e->next) {
        rt_error error =
            e->kind == MANAGED ? rt_find_variable(e->host, &address, &(size_t){0}) : RT_Success;
        if (error)
            return error;
        if (e->kind == MANAGED)
            *(void **)e->host = address;
    }
    return RT_Success;
}

void rt_replace_managed(void)
{
    for (module *m = modules; m; m = m->next)
        if (m->binary && m->placed)
            place_managed(m);
}

// NOLINTBEGIN(bugprone-reserved-identifier): these are the names that nvcc's code calls.
RT_EXPORT module *__cudaRegisterFatBinary(const rt_fat_wrapper *wrapper);
RT_EXPORT void __cudaRegisterFatBinaryEnd(module *m), __cudaUnregisterFatBinary(module *m),
    __cudaRegisterFunction(module *m, const void *host, const char *device, const char *symbol),
    __cudaRegisterVar(module *m, const void *host, const char *device, const char *symbol),
    __cudaRegisterManagedVar(module *m, const void *host, const char *device, const char *symbol);
RT_EXPORT char __cudaInitModule(module *m);

module *__cudaRegisterFatBinary(const rt_fat_wrapper *wrapper)
{
    const rt_fat_header *binary = wrapper->binary;
    rt_lock(true);
    module *m = add_module(binary, binary->header_bytes + binary->body_bytes);
    rt_lock(false);
    return m;
}

// Nothing is left to do, since loading waits for a use.
void __cudaRegisterFatBinaryEnd(module *m)
{
    (void)m;
}

void __cudaUnregisterFatBinary(module *m)
{
    rt_lock(true);
    remove_module(m);
    rt_lock(false);
}

void __cudaRegisterFunction(module *m, const void *host, const char *device, const char *symbol)
{
    (void)device;
    add(m, host, symbol, KERNEL);
}

void __cudaRegisterVar(module *m, const void *host, const char *device, const char *symbol)
{
    (void)device;
    add(m, host, symbol, VARIABLE);
}

void __cudaRegisterManagedVar(module *m, const void *host, const char *device, const char *symbol)
{
    (void)device;
    add(m, host, symbol, MANAGED);
}

// The host's code calls this before it first touches a managed variable.
char __cudaInitModule(module *m)
{
    return (char)(RT_QUERY(place_managed(m)) == RT_Success);
}
// NOLINTEND(bugprone-reserved-identifier)
