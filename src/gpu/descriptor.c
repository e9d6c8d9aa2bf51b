// The fields of a buffer descriptor, and the address that it gives each lane. With swizzling, S
// records are interleaved in elements of E bytes:
//
//   base + (index / S * stride + offset / E * E) * S + index % S * E + offset % E

#include "gpu/descriptor.h"

enum {
    WORD = 4,
    FLOAT_32 = 22,       // in FORMAT
    BOUNDS_IN_BYTES = 3, // in OOB_SELECT
    LONGEST_FRAME = 4096 // that is searched for overlaps; they repeat well before that
};

static const lw_descriptor_row rows[] = {
#define LW_FIELD(name, first, width, since, until, purpose)                                        \
    {#name, first, width, LW_##since, LW_##until, purpose},
#include "gpu/descriptor.def"
};

const lw_descriptor_row *lw_descriptor_row_at(const lw_descriptor *d, size_t index)
{
    for (const lw_descriptor_row *row = rows; d->processor && row < rows + LW_COUNT(rows); row++)
        if (d->processor->generation >= row->since && d->processor->generation <= row->until &&
            !index--)
            return row;
    return NULL;
}

const char *lw_descriptor_field(const lw_descriptor *d, size_t index)
{
    const lw_descriptor_row *row = lw_descriptor_row_at(d, index);
    return row ? row->name : NULL;
}

static const lw_descriptor_row *row_named(const lw_descriptor *d, const char *field)
{
    const lw_descriptor_row *row = NULL;
    for (size_t i = 0; field && (row = lw_descriptor_row_at(d, i)); i++)
        if (lw_equal_any_case(row->name, field))
            break;
    return row;
}

int lw_descriptor_get(const lw_descriptor *d, const char *field, uint64_t *bits)
{
    const lw_descriptor_row *row = row_named(d, field);
    *bits = 0;
    for (uint32_t i = 0; row && i < row->width; i++)
        *bits |= (uint64_t)(d->words[(row->first + i) / 32] >> (row->first + i) % 32 & 1) << i;
    return row != NULL;
}

uint64_t lw_descriptor_bits(const lw_descriptor *d, const char *field)
{
    uint64_t bits = 0;
    lw_descriptor_get(d, field, &bits);
    return bits;
}

int lw_descriptor_set(lw_descriptor *d, const char *field, uint64_t bits)
{
    const lw_descriptor_row *row = row_named(d, field);
    if (!row || bits >> row->width)
        return 0;
    for (uint32_t i = 0; i < row->width; i++) {
        uint32_t *word = &d->words[(row->first + i) / 32], bit = 1U << (row->first + i) % 32;
        *word = bits >> i & 1 ? *word | bit : *word & ~bit;
    }
    return 1;
}

int lw_descriptor_init(lw_descriptor *d, const char *target)
{
    *d = (lw_descriptor){.processor = lw_processor_named(target)};
    return d->processor != NULL;
}

void lw_descriptor_swizzle(lw_descriptor *d)
{
    d->words[1] = 0;
    lw_descriptor_set(d, "SWIZZLE_ENABLE", 1);
}

// Words 2 and 3 are LLVM's. Setting a field that the generation lacks does nothing.
int lw_descriptor_scratch(lw_descriptor *d, const char *target, unsigned wave)
{
    if (!lw_descriptor_init(d, target) || !row_named(d, "ADD_TID_ENABLE") ||
        (wave && !lw_has_wave(d->processor, wave)))
        return 0;
    lw_descriptor_swizzle(d);
    lw_descriptor_set(d, "NUM_RECORDS", UINT32_MAX);
    lw_descriptor_set(d, "ADD_TID_ENABLE", 1);
    lw_descriptor_set(d, "ELEMENT_SIZE", 1);
    lw_descriptor_set(d, "INDEX_STRIDE", (wave ? wave : lw_usual_wave(d->processor)) == 64 ? 3 : 2);
    lw_descriptor_set(d, "FORMAT", FLOAT_32);
    lw_descriptor_set(d, "RESOURCE_LEVEL", 1);
    lw_descriptor_set(d, "OOB_SELECT", BOUNDS_IN_BYTES);
    if (d->processor->generation < LW_GFX8) {
        lw_descriptor_set(d, "NUM_FORMAT", 7);
        lw_descriptor_set(d, "DATA_FORMAT", 1);
    }
    return 1;
}

bool lw_descriptor_has_known_layout(const lw_descriptor *d)
{
    return d->processor->generation < LW_GFX12_5 ||
           !(lw_descriptor_bits(d, "SWIZZLE_ENABLE") || lw_descriptor_bits(d, "STRIDE_SCALE"));
}

uint32_t lw_descriptor_stride(const lw_descriptor *d)
{
    bool extended = d->processor->generation >= LW_GFX8 && lw_descriptor_bits(d, "ADD_TID_ENABLE");
    static const uint32_t scales[] = {1, 4, 8, 32};
    return (uint32_t)(lw_descriptor_bits(d, "STRIDE") |
                      (extended ? lw_descriptor_bits(d, "DATA_FORMAT") << 14 : 0)) *
           scales[lw_descriptor_bits(d, "STRIDE_SCALE")];
}

// From gfx11 the size is in SWIZZLE_ENABLE, and between the two it is fixed.
uint32_t lw_descriptor_element(const lw_descriptor *d)
{
    return d->processor->generation <= LW_GFX8
               ? 2U << lw_descriptor_bits(d, "ELEMENT_SIZE")
               : 2U << LW_MAX(lw_descriptor_bits(d, "SWIZZLE_ENABLE"), 1);
}

uint32_t lw_descriptor_index_stride(const lw_descriptor *d)
{
    return 8U << lw_descriptor_bits(d, "INDEX_STRIDE");
}

typedef struct addressing {
    uint64_t base, stride, records, element;
    bool by_lane;
} addressing;

// Without the swizzle, records are interleaved one at a time.
static addressing addressing_of(const lw_descriptor *d)
{
    return (addressing){lw_descriptor_bits(d, "BASE_ADDRESS"), lw_descriptor_stride(d),
                        lw_descriptor_bits(d, "SWIZZLE_ENABLE") ? lw_descriptor_index_stride(d) : 1,
                        lw_descriptor_element(d), lw_descriptor_bits(d, "ADD_TID_ENABLE")};
}

static uint64_t address_in(const addressing *a, unsigned lane, uint64_t index, uint64_t offset)
{
    index += a->by_lane ? lane : 0;
    return a->base +
           (index / a->records * a->stride + offset / a->element * a->element) * a->records +
           index % a->records * a->element + offset % a->element;
}

uint64_t lw_descriptor_address(const lw_descriptor *d, unsigned lane, uint32_t index,
                               uint32_t offset)
{
    if (!d->processor)
        return 0;
    addressing a = addressing_of(d);
    return address_in(&a, lane, index, offset);
}

uint32_t lw_count_lines(const uint64_t *addresses, uint32_t count, uint32_t line_bytes)
{
    uint32_t lines = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t same = 0;
        while (addresses[same] / line_bytes != addresses[i] / line_bytes)
            same++;
        lines += same == i;
    }
    return lines;
}

// Frames are one pattern at different places, so two meet if one holds the start of the other.
static void find_overlap(const addressing *a, unsigned wave, uint32_t frame,
                         lw_descriptor_layout *layout)
{
    for (unsigned later = 1; later < wave; later++) {
        uint64_t start = address_in(a, later, 0, 0);
        for (unsigned lane = 0; lane < later; lane++) {
            for (uint32_t at = 0; at < LW_MIN(frame, LONGEST_FRAME); at++) {
                if (address_in(a, lane, 0, at) != start)
                    continue;
                layout->overlaps = 1;
                layout->lanes[0] = lane;
                layout->lanes[1] = later;
                return;
            }
        }
    }
}

int lw_descriptor_lay_out(const lw_descriptor *d, unsigned wave, uint32_t frame,
                          lw_descriptor_layout *layout)
{
    if (!d->processor || (wave != 32 && wave != 64) || !lw_descriptor_has_known_layout(d))
        return 0;
    addressing a = addressing_of(d);
    uint64_t addresses[64] = {0};
    for (unsigned lane = 0; lane < wave; lane++)
        addresses[lane] = address_in(&a, lane, 0, 0);
    uint32_t line = lw_cache_line_of(d->processor);
    *layout = (lw_descriptor_layout){.line_bytes = line,
                                     .lines = lw_count_lines(addresses, wave, line),
                                     .ideal_lines = wave * WORD / line};
    find_overlap(&a, wave, LW_MAX(frame, WORD), layout);
    return 1;
}
