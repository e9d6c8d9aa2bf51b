// Tracks the streams, events and arrays that exist. Their memory is never freed, so that a stale
// handle cannot be mistaken for a new one.

#include "runtime/cudart/runtime.h"

#include <search.h>

static void *trees[RT_HANDLE_KINDS];

static int compare(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

void *rt_handle_new(rt_handle_kind kind, size_t size)
{
    void *handle = rt_new(size);
    tsearch(handle, &trees[kind], compare);
    return handle;
}

bool rt_is_handle(rt_handle_kind kind, const void *handle)
{
    return tfind(handle, &trees[kind], compare);
}

rt_error rt_handle_free(rt_handle_kind kind, void *handle)
{
    return tdelete(handle, &trees[kind], compare) ? RT_Success : RT_InvalidResourceHandle;
}

void rt_forget_handles(void)
{
    for (rt_handle_kind kind = 0; kind < RT_HANDLE_KINDS; kind++)
        while (trees[kind])
            rt_handle_free(kind, *(void **)trees[kind]);
}
