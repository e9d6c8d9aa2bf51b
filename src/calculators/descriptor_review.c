// Says what a buffer descriptor's fields mean, and finds what is wrong with them.

#include "calculators/descriptor_review.h"

#include "base/integer.h"

enum {
    UNORM = 1,
    SNORM = 2,
    SCALED = 4 | 8,
    INTEGER = 16 | 32,
    FLOAT = 64,
    FIXED = UNORM | SNORM | SCALED | INTEGER,
};

static const char *const channels[] = {"invalid",     "8",          "16",          "8_8",
                                       "32",          "16_16",      "10_11_11",    "11_11_10",
                                       "10_10_10_2",  "2_10_10_10", "8_8_8_8",     "32_32",
                                       "16_16_16_16", "32_32_32",   "32_32_32_32", "reserved"};
static const char *const numbers[] = {"UNORM", "SNORM", "USCALED", "SSCALED",
                                      "UINT",  "SINT",  "FLOAT"};

// FORMAT enumerates the channel layouts in order, and within each, the kinds of number that it
// supports. gfx11 dropped some of the combinations.
static const char *format_name(lw_arena *arena, uint64_t format, bool from_gfx11)
{
    const uint32_t kinds[] = {0,
                              FIXED,
                              FIXED | FLOAT,
                              FIXED,
                              INTEGER | FLOAT,
                              FIXED | FLOAT,
                              from_gfx11 ? FLOAT : FIXED | FLOAT,
                              from_gfx11 ? FLOAT : FIXED | FLOAT,
                              from_gfx11 ? UNORM | SNORM | INTEGER : FIXED,
                              FIXED,
                              FIXED,
                              INTEGER | FLOAT,
                              FIXED | FLOAT,
                              INTEGER | FLOAT,
                              INTEGER | FLOAT};
    for (size_t i = 0; format && i < LW_COUNT(kinds); i++)
        for (size_t k = 0; k < LW_COUNT(numbers); k++)
            if (kinds[i] >> k & 1 && !--format)
                return lw_format(arena, "%s_%s", channels[i], numbers[k]);
    return "invalid";
}

const char *lw_descriptor_meaning(lw_arena *arena, const lw_descriptor *d, const char *field)
{
    static const char *const selections[] = {"0", "1", "reserved", "reserved", "x", "y", "z", "w"};
    static const char *const checks[] = {"index and offset", "index",
                                         "only whether NUM_RECORDS is 0", "bytes"};
    uint64_t bits = lw_descriptor_bits(d, field);
    lw_generation generation = d->processor->generation;
    if (lw_starts_with(field, "DST_SEL"))
        return selections[bits];
    if (lw_equal(field, "OOB_SELECT") && generation >= LW_GFX12_5)
        return bits ? "bytes, and the offset within a record" : "bytes";
    if (lw_equal(field, "OOB_SELECT"))
        return checks[bits];
    if (lw_equal(field, "STRIDE_SCALE"))
        return lw_format(arena, "records of %u bytes", lw_descriptor_stride(d));
    if (lw_equal(field, "INDEX_STRIDE"))
        return lw_format(arena, "%u lanes", lw_descriptor_index_stride(d));
    if (lw_equal(field, "ELEMENT_SIZE") ||
        (lw_equal(field, "SWIZZLE_ENABLE") && bits && generation >= LW_GFX11))
        return lw_format(arena, "%u bytes", lw_descriptor_element(d));
    if (lw_equal(field, "NUM_FORMAT"))
        return bits == 6 ? "reserved" : numbers[LW_MIN(bits, 6)];
    if (lw_equal(field, "DATA_FORMAT"))
        return generation >= LW_GFX8 && lw_descriptor_bits(d, "ADD_TID_ENABLE")
                   ? "stride bits 14-17"
                   : channels[bits];
    return lw_equal(field, "FORMAT") ? format_name(arena, bits, generation >= LW_GFX11) : NULL;
}

#define FAULT(is_error, field, ...)                                                                \
    LW_PUSH(arena, r->faults, (lw_descriptor_fault){is_error, field, lw_format(arena, __VA_ARGS__)})

static bool was_given(const lw_descriptor_review *r, uint32_t word)
{
    return r->known_words >> word & 1;
}

static void review_encoding(lw_arena *arena, lw_descriptor_review *r)
{
    const lw_descriptor *d = &r->descriptor;
    lw_generation generation = d->processor->generation;
    lw_descriptor rest = *d;
    for (size_t i = 0; lw_descriptor_field(d, i); i++)
        lw_descriptor_set(&rest, lw_descriptor_field(d, i), 0);
    if (lw_descriptor_bits(d, "TYPE"))
        FAULT(true, "TYPE", "TYPE is not 0, so this is not a buffer descriptor");
    if (rest.words[3])
        FAULT(false, NULL,
              "bits 0x%08x of word 3 are reserved on %s; it may be for another generation",
              rest.words[3], d->processor->name);
    if (generation >= LW_GFX10 && generation < LW_GFX11 && !lw_descriptor_bits(d, "RESOURCE_LEVEL"))
        FAULT(false, "RESOURCE_LEVEL", "RESOURCE_LEVEL has to be 1 on %s", d->processor->name);
    if (generation >= LW_GFX11 && lw_descriptor_bits(d, "SWIZZLE_ENABLE") == 2)
        FAULT(false, "SWIZZLE_ENABLE", "a SWIZZLE_ENABLE of 2 is reserved");
    const char *format = generation >= LW_GFX10 ? "FORMAT" : "DATA_FORMAT";
    if (generation < LW_GFX12_5 && lw_equal(lw_descriptor_meaning(arena, d, format), "invalid"))
        FAULT(false, format, "%s is invalid, which marks a buffer that is not bound", format);
    uint32_t records_word = generation < LW_GFX12_5 ? 2 : 1; // where NUM_RECORDS starts
    if (was_given(r, records_word) && !lw_descriptor_bits(d, "NUM_RECORDS"))
        FAULT(false, "NUM_RECORDS", "NUM_RECORDS is 0, so every access is out of bounds");
}

static void review_scratch(lw_arena *arena, lw_descriptor_review *r)
{
    const lw_descriptor *d = &r->descriptor;
    uint32_t index_stride = lw_descriptor_index_stride(d), stride = lw_descriptor_stride(d);
    bool swizzles = lw_descriptor_bits(d, "SWIZZLE_ENABLE");
    lw_descriptor_lay_out(d, r->wave, r->frame, &r->layout);
    if (r->layout.overlaps)
        FAULT(true, NULL, "lanes %u and %u overwrite each other's frames", r->layout.lanes[0],
              r->layout.lanes[1]);
    if (!lw_descriptor_bits(d, "ADD_TID_ENABLE"))
        FAULT(false, "ADD_TID_ENABLE", "ADD_TID_ENABLE is 0, so all lanes have one frame");
    if (!swizzles)
        FAULT(false, "SWIZZLE_ENABLE",
              "SWIZZLE_ENABLE is 0, so neighbouring lanes' words are a whole stride apart");
    if (swizzles && index_stride != r->wave)
        FAULT(false, "INDEX_STRIDE", "INDEX_STRIDE is %u lanes, and the wave has %u; %s",
              index_stride, r->wave,
              index_stride < r->wave
                  ? "only that many lanes share a run of memory"
                  : "each wave takes twice the memory (--wave gives the real size)");
    if (swizzles && lw_descriptor_element(d) != 4)
        FAULT(false, d->processor->generation <= LW_GFX8 ? "ELEMENT_SIZE" : "SWIZZLE_ENABLE",
              "an element is %u bytes, and compilers reach scratch in elements of 4",
              lw_descriptor_element(d));
    bool format_extends_stride =
        stride != lw_descriptor_bits(d, "STRIDE") && lw_descriptor_bits(d, "DATA_FORMAT");
    if (format_extends_stride)
        FAULT(false, "DATA_FORMAT",
              "with ADD_TID_ENABLE, DATA_FORMAT holds the top of the stride, which it makes %u "
              "bytes%s; clear it",
              stride,
              swizzles && index_stride >= r->wave
                  ? " (harmless only while INDEX_STRIDE covers the wave)"
                  : "");
    if (lw_has_flat_scratch(d->processor))
        LW_PUSH(arena, r->notes,
                lw_format(arena,
                          "compilers for %s use scratch_load and scratch_store, which need no "
                          "descriptor",
                          d->processor->name));
}

// Only a scratch descriptor adds the lane's number to the address. For an ordinary buffer, each
// lane is taken to read its own record, or its own word if the buffer has no records.
static void review(lw_arena *arena, lw_descriptor_review *r)
{
    lw_descriptor *d = &r->descriptor;
    r->for_scratch |= lw_descriptor_bits(d, "ADD_TID_ENABLE") != 0;
    if (!was_given(r, 1) && r->for_scratch) {
        lw_descriptor_swizzle(d);
        LW_PUSH(arena, r->notes,
                "word 1 was not given, so it is taken to be what drivers set: STRIDE 0 and "
                "SWIZZLE_ENABLE 1");
    } else if (!was_given(r, 1) && d->processor->generation < LW_GFX12_5) {
        LW_PUSH(arena, r->notes, "word 1 was not given, so it is taken to have a STRIDE of 0");
    }
    uint32_t index_step = !r->for_scratch && lw_descriptor_stride(d) ? 1 : 0,
             offset_step = !r->for_scratch && !index_step ? 4 : 0;
    for (uint32_t lane = 0; lane < r->wave; lane++)
        r->addresses[lane] = lw_descriptor_address(d, lane, index_step * lane, offset_step * lane);
    uint32_t line = lw_cache_line_of(d->processor);
    r->layout = (lw_descriptor_layout){.line_bytes = line,
                                       .lines = lw_count_lines(r->addresses, r->wave, line),
                                       .ideal_lines = r->wave * 4 / line};
    review_encoding(arena, r);
    if (r->for_scratch)
        review_scratch(arena, r);
}

lw_descriptor_review lw_review_descriptor(lw_arena *arena, const lw_descriptor_question *question)
{
    lw_descriptor_review result = {.descriptor = question->descriptor,
                                   .known_words = question->known_words,
                                   .wave = question->wave,
                                   .frame = question->frame,
                                   .for_scratch = question->for_scratch};
    review(arena, &result);
    return result;
}
