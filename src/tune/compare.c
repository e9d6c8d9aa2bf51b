// Decides whether two runs gave the same results.
//
// Integers must be equal. A float may differ by a small part of its own size, or, since a sum can
// cancel to nearly nothing, of the typical size of the floats that differ in its buffer.

#include "tune/tuner.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    SCATTERED_BOXES = 6, // besides the first and the last
};

static double tolerance_of(lw_element element)
{
    static const struct {
        lw_element element;
        double tolerance;
    } rows[] = {{{'f', 8}, 1e-6}, {{'f', 4}, 1e-4}, {{'f', 2}, 4e-3}, {{'b', 2}, 3e-2}};
    for (size_t i = 0; i < LW_COUNT(rows); i++)
        if (lw_elements_equal(rows[i].element, element))
            return rows[i].tolerance;
    return 0;
}

// The elements that differ between two buffers with the same pages, one after another.
typedef struct cursor {
    const lw_written_buffer *original, *edited;
    lw_element element;
    uint32_t page;
    uint64_t next; // the offset in that page at which to go on
    uint64_t index;
    double before, after;
} cursor;

static bool next_difference(cursor *c)
{
    uint32_t each = c->element.bytes;
    for (; c->page < c->original->pages.count; c->page++, c->next = 0) {
        const lw_written_page *a = &c->original->pages.items[c->page],
                              *b = &c->edited->pages.items[c->page];
        size_t size = LW_MIN(a->bytes.size, b->bytes.size);
        if (!c->next && !memcmp(a->bytes.data, b->bytes.data, size))
            continue;
        for (uint64_t at = c->next; at < size; at += each) {
            uint32_t bytes = (uint32_t)LW_MIN(each, size - at);
            uint64_t x = lw_number_at(a->bytes, at, bytes), y = lw_number_at(b->bytes, at, bytes);
            if (x == y)
                continue;
            c->next = at + each;
            c->index = (a->offset + at) / each;
            c->before = lw_element_value(c->element, x);
            c->after = lw_element_value(c->element, y);
            return true;
        }
    }
    return false;
}

// The geometric mean, which a few huge values do not move.
static double typical_size(cursor c)
{
    double sum = 0, count = 0;
    while (next_difference(&c)) {
        if (isfinite(c.before) && c.before != 0) {
            sum += logb(c.before);
            count++;
        }
    }
    return count > 0 ? exp2(sum / count) : 0;
}

static bool have_same_pages(const lw_written_buffer *a, const lw_written_buffer *b)
{
    for (uint32_t i = 0; a->pages.count == b->pages.count && i < a->pages.count; i++)
        if (a->pages.items[i].offset != b->pages.items[i].offset)
            return false;
    return a->pages.count == b->pages.count;
}

// A buffer of no known type is read as floats. Its small integers are then subnormal, and a
// difference in one of those is never rounding.
static const char *compare_buffers(lw_arena *arena, const lw_written_buffer *original,
                                   const lw_written_buffer *edited, double *difference)
{
    if (!have_same_pages(original, edited))
        return lw_format(arena, "it writes other parts of %s", original->name);
    bool is_typed = original->element.bytes;
    cursor c = {.original = original,
                .edited = edited,
                .element = is_typed ? original->element : (lw_element){'f', 4}};
    double typical = typical_size(c), tolerance = tolerance_of(c.element);
    while (next_difference(&c)) {
        bool is_integer = !is_typed && (fpclassify((float)c.before) == FP_SUBNORMAL ||
                                        fpclassify((float)c.after) == FP_SUBNORMAL);
        if (is_typed && isnan(c.before) && isnan(c.after))
            continue;
        double error = c.after == c.before
                           ? DBL_MIN // only the sign of a zero differs
                           : fabs(c.after - c.before) / fmax(fabs(c.before), typical);
        if (is_integer || !(error <= tolerance))
            return lw_format(arena, "element %" PRIu64 " of %s becomes %.9g, where it was %.9g",
                             c.index, original->name, c.after, c.before);
        *difference = fmax(*difference, error);
    }
    return NULL;
}

const char *lw_compare_writes(lw_arena *arena, const lw_writes *original, const lw_writes *edited,
                              double *difference)
{
    *difference = 0;
    if (original->count != edited->count)
        return "it has other variables in global memory";
    for (uint32_t i = 0; i < original->count; i++) {
        const char *reason =
            compare_buffers(arena, &original->items[i], &edited->items[i], difference);
        if (reason)
            return reason;
    }
    return NULL;
}

bool lw_has_writes(const lw_writes *writes)
{
    for (uint32_t i = 0; i < writes->count; i++)
        if (writes->items[i].pages.count)
            return true;
    return false;
}

// A box is the least part of the launch that is whole blocks in both grids.
typedef struct boxed_grid {
    const uint32_t *grid;
    uint32_t box[3]; // in blocks
} boxed_grid;

static void add_box(lw_arena *arena, const boxed_grid *g, const uint32_t at[3],
                    lw_block_numbers *blocks)
{
    uint64_t first[3], end[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        first[axis] = (uint64_t)at[axis] * g->box[axis];
        end[axis] = LW_MIN(first[axis] + g->box[axis], g->grid[axis]);
    }
    for (uint64_t z = first[2]; z < end[2]; z++)
        for (uint64_t y = first[1]; y < end[1]; y++)
            for (uint64_t x = first[0]; x < end[0]; x++)
                LW_PUSH(arena, *blocks, (z * g->grid[1] + y) * g->grid[0] + x);
}

bool lw_match_blocks(lw_arena *arena, const uint32_t original[3], const uint32_t edited[3],
                     lw_block_numbers *of_original, lw_block_numbers *of_edited)
{
    boxed_grid before = {.grid = original}, after = {.grid = edited};
    uint32_t boxes[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t more = LW_MAX(original[axis], edited[axis]);
        boxes[axis] = LW_MIN(original[axis], edited[axis]);
        uint32_t ratio = (more - 1) / boxes[axis] + 1;
        if ((more - 1) / ratio + 1 != boxes[axis])
            return false;
        before.box[axis] = original[axis] == more ? ratio : 1;
        after.box[axis] = edited[axis] == more ? ratio : 1;
    }
    // The boxes lie along the grid's diagonal, so they hold both ends of each axis.
    uint32_t last[3] = {LW_NONE};
    for (uint64_t step = 0; step <= SCATTERED_BOXES + 1; step++) {
        uint32_t at[3];
        for (uint32_t axis = 0; axis < 3; axis++)
            at[axis] = (uint32_t)((boxes[axis] - 1) * step / (SCATTERED_BOXES + 1));
        if (!memcmp(at, last, sizeof at))
            continue;
        add_box(arena, &before, at, of_original);
        add_box(arena, &after, at, of_edited);
        memcpy(last, at, sizeof at);
    }
    return true;
}
