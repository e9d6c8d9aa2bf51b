// Memory that is freed all at once, and growable arrays that live in it.
#ifndef LW_BASE_ARENA_H
#define LW_BASE_ARENA_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/// The id or index that refers to nothing.
#define LW_NONE UINT32_MAX

#define LW_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LW_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LW_MAX(a, b) ((a) > (b) ? (a) : (b))

/// A zeroed arena is empty and ready. It belongs to one thread at a time.
typedef struct lw_arena {
    struct lw_chunk *chunks;
    char *next;  // the first free byte of the current chunk
    size_t left; // free bytes from `next`
    size_t total;
} lw_arena;

/// Returns zeroed memory, and never NULL: running out of memory aborts.
void *lw_alloc(lw_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *lw_copy(lw_arena *arena, const void *items, size_t count, size_t size);
/// An array of ids, each LW_NONE.
uint32_t *lw_new_ids(lw_arena *arena, size_t count);
/// Makes all of `from` part of `arena`, and leaves `from` empty.
void lw_arena_adopt(lw_arena *arena, lw_arena *from);
void lw_arena_free(lw_arena *arena);
/// Returns its argument, or aborts if that is NULL. It is for what a C library allocates.
void *lw_must(void *allocation) __attribute__((returns_nonnull));

#define LW_NEW(arena, type, count) ((type *)lw_alloc(arena, count, sizeof(type)))

#define LW_VEC(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    }

void *lw_vec_grow(lw_arena *arena, void *items, uint32_t *capacity, size_t size)
    __attribute__((returns_nonnull));

/// Appends a value. The value's expression must not itself append to `vec`. Pointers into `vec` may
/// become invalid.
#define LW_PUSH(arena, vec, ...)                                                                   \
    do {                                                                                           \
        if ((vec).count == (vec).capacity)                                                         \
            (vec).items = lw_vec_grow(arena, (vec).items, &(vec).capacity, sizeof *(vec).items);   \
        assert((vec).items);                                                                       \
        (vec).items[(vec).count] = (__VA_ARGS__);                                                  \
        (vec).count++;                                                                             \
    } while (0)

#define LW_LAST(vec) ((vec).items[(vec).count - 1])
#define LW_POP(vec) ((vec).items[--(vec).count])

typedef LW_VEC(uint32_t) lw_ids;
typedef LW_VEC(const char *) lw_strings;

/// qsort, for arrays that may be empty and NULL.
void lw_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#endif
