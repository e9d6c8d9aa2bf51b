// Tables that answer a question about one place without reading the rest of its line or file, so
// that a file with many findings takes linear time however it is laid out.

#include "source/source.h"

#include <string.h>

enum {
    BLOCK = 256,            // bytes for each entry of `characters_before`
    LONGEST_EXCERPT = 1000, // bytes
    EXCERPT_LEAD = 128,     // characters that a clipped excerpt has before its column
};

static bool starts_character(char byte)
{
    return ((uint8_t)byte & 0xc0) != 0x80;
}

static void index_characters(lw_arena *arena, lw_source *source)
{
    source->characters_before = LW_NEW(arena, uint32_t, source->size / BLOCK + 1);
    uint32_t count = 0;
    for (size_t at = 0; at <= source->size; at++) {
        if (at % BLOCK == 0)
            source->characters_before[at / BLOCK] = count;
        count += starts_character(source->text[at]);
    }
}

static void index_uses(lw_arena *arena, lw_source *source)
{
    source->word_ids.arena = arena;
    for (uint32_t i = 0; i < source->tokens.count; i++) {
        const lw_token *t = &source->tokens.items[i];
        if (t->kind != LW_TOKEN_WORD && source->text[t->offset] != ':')
            continue;
        uint32_t id =
            lw_map_intern(&source->word_ids, source->text + t->offset, t->size, source->uses.count);
        if (id >= source->uses.count)
            LW_PUSH(arena, source->uses, (lw_ids){0});
        LW_PUSH(arena, source->uses.items[id], i);
    }
}

void lw_source_index(lw_arena *arena, lw_source *source)
{
    index_characters(arena, source);
    index_uses(arena, source);
}

// How many of the ascending `values` are below `limit`.
static uint32_t count_below(const uint32_t *values, uint32_t count, uint32_t limit)
{
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        if (values[middle] < limit)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

lw_ids lw_uses_of(const lw_source *source, const char *word)
{
    uint32_t id = lw_map_get(&source->word_ids, word, strlen(word));
    return id == LW_NONE ? (lw_ids){0} : source->uses.items[id];
}

lw_ids lw_uses_near(const lw_source *source, const char *word, uint32_t first, uint32_t last,
                    uint32_t near, uint32_t most)
{
    lw_ids all = lw_uses_of(source, word);
    uint32_t begin = count_below(all.items, all.count, first),
             end = count_below(all.items, all.count, last + 1),
             middle = count_below(all.items, all.count, near);
    if (begin >= end)
        return (lw_ids){0};
    if (end - begin > most && middle > begin + most / 2)
        begin = LW_MIN(middle - most / 2, end - most);
    return (lw_ids){all.items + begin, LW_MIN(end - begin, most), 0};
}

static uint32_t characters_before(const lw_source *source, uint32_t offset)
{
    uint32_t count = source->characters_before[offset / BLOCK];
    for (uint32_t at = offset / BLOCK * BLOCK; at < offset; at++)
        count += starts_character(source->text[at]);
    return count;
}

static uint32_t offset_of_character(const lw_source *source, uint32_t character)
{
    uint32_t blocks = (uint32_t)(source->size / BLOCK + 1),
             block = count_below(source->characters_before, blocks, character + 1) - 1,
             at = block * BLOCK;
    for (uint32_t count = source->characters_before[block]; at < source->size; at++)
        if (starts_character(source->text[at]) && count++ == character)
            break;
    return at;
}

uint32_t lw_source_column(const lw_source *source, uint32_t line, uint32_t offset)
{
    uint32_t start = source->lines.items[line - 1];
    return 1 + characters_before(source, LW_MAX(offset, start)) - characters_before(source, start);
}

const char *lw_source_excerpt(lw_arena *arena, const lw_source *source, uint32_t line,
                              uint32_t column, uint32_t *skipped)
{
    *skipped = 0;
    if (!line || line > source->lines.count)
        return NULL;
    uint32_t start = source->lines.items[line - 1], end = line < source->lines.count
                                                              ? source->lines.items[line] - 1
                                                              : (uint32_t)source->size;
    if (end - start > LONGEST_EXCERPT) {
        uint32_t inside = LW_MIN(column, lw_source_column(source, line, end));
        *skipped = inside > EXCERPT_LEAD ? inside - 1 - EXCERPT_LEAD : 0;
        uint32_t first = characters_before(source, start) + *skipped;
        start = offset_of_character(source, first);
        end = LW_MIN(end, offset_of_character(source, first + LONGEST_EXCERPT));
    }
    return lw_strndup(arena, source->text + start, end - start);
}
