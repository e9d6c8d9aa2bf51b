// libFuzzer's way in, for the target that LANEWISE_FUZZ_TARGET names. Its own mutations seldom
// leave an input that a reader accepts, so most here move whole lines, words and instructions.

#include "fuzz.h"

#include "base/integer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static const char *const numbers[] = {"0",
                                      "1",
                                      "2",
                                      "3",
                                      "7",
                                      "31",
                                      "32",
                                      "63",
                                      "64",
                                      "255",
                                      "256",
                                      "65535",
                                      "-1",
                                      "0x7fffffff",
                                      "0x80000000",
                                      "0xffffffff",
                                      "2147483647",
                                      "4294967295",
                                      "9223372036854775807",
                                      "0xffffffffffffffff"};

typedef struct mutant {
    uint8_t *data;
    size_t size, most;
    size_t limit; // where the part that is changed ends
    uint64_t seed;
} mutant;

typedef struct piece {
    size_t start, end;
} piece;

static const fuzz_target *target(void)
{
    static const fuzz_target *chosen;
    return chosen = chosen ? chosen : fuzz_begin(getenv("LANEWISE_FUZZ_TARGET"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_take(target(), data, size);
    return 0;
}

static size_t pick(mutant *m, size_t count)
{
    return (m->seed = lw_scramble(m->seed + 1)) % LW_MAX(count, 1);
}

static void replace(mutant *m, piece old, const void *with, size_t size)
{
    if (m->size - (old.end - old.start) + size > m->most)
        return;
    void *copy = memcpy(lw_must(malloc(size + 1)), with, size);
    memmove(m->data + old.start + size, m->data + old.end, m->size - old.end);
    memcpy(m->data + old.start, copy, size);
    m->size += size - (old.end - old.start);
    free(copy);
}

static piece pick_text(mutant *m, bool line)
{
    piece p = {pick(m, m->limit), 0};
    while (!line && p.start < m->limit && !isalnum(m->data[p.start]))
        p.start++;
    while (p.start && (line ? m->data[p.start - 1] != '\n'
                            : isalnum(m->data[p.start - 1]) || m->data[p.start - 1] == '_'))
        p.start--;
    for (p.end = p.start;
         p.end < m->limit &&
         (line ? m->data[p.end] != '\n' : isalnum(m->data[p.end]) || m->data[p.end] == '_');)
        p.end++;
    p.end += line && p.end < m->limit;
    return p;
}

static uint32_t word_at(const mutant *m, size_t at)
{
    return (uint32_t)lw_number_at((lw_bytes){(const char *)m->data, m->size}, at, 4);
}

static piece pick_instruction(mutant *m)
{
    size_t wanted = pick(m, m->size);
    piece p = {20, 20};
    while (p.end <= LW_MAX(wanted, 20))
        p = (piece){p.end, p.end + 4 * (size_t)LW_MAX(word_at(m, p.end) >> 16, 1)};
    return (piece){LW_MIN(p.start, m->size), LW_MIN(p.end, m->size)};
}

// Deletes one, or puts another in its place or before it.
static void move_piece(mutant *m, piece to, piece from)
{
    size_t how = pick(m, 3);
    replace(m, (piece){to.start, how ? to.end : to.start}, m->data + from.start,
            how == 1 ? 0 : from.end - from.start);
}

static void change_text(mutant *m)
{
    size_t how = pick(m, 8);
    piece to = pick_text(m, how < 2), from = pick_text(m, how < 2);
    // A word is best replaced with one that starts alike: a register with a register.
    for (int tries = 0;
         how > 5 && tries < 20 &&
         m->data[LW_MIN(from.start, m->limit - 1)] != m->data[LW_MIN(to.start, m->limit - 1)];
         tries++)
        from = pick_text(m, false);
    const char *number = numbers[pick(m, LW_COUNT(numbers))];
    size_t digits = to.start;
    while (digits < to.end && !isdigit(m->data[digits]))
        digits++;
    if (how < 2)
        move_piece(m, to, from);
    else if (how < 4 && digits < to.end)
        replace(m, (piece){digits, to.end}, number, strlen(number));
    else
        replace(m, to, m->data + from.start, from.end - from.start);
}

static void change_word(mutant *m, size_t at)
{
    size_t how = pick(m, 4);
    uint32_t word = how == 0   ? (uint32_t)strtoull(numbers[pick(m, LW_COUNT(numbers))], NULL, 0)
                    : how == 1 ? word_at(m, at) + (uint32_t)pick(m, 9) - 4
                    : how == 2 ? (word_at(m, at) & 0xffff0000) | (uint32_t)pick(m, 410)
                               : word_at(m, m->size - 4 * (1 + pick(m, m->size / 4)));
    if (at + sizeof word <= m->size)
        memcpy(m->data + at, &word, sizeof word);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    mutant m = {data, size, most, strnlen((const char *)data, size), seed};
    fuzz_grain grain = target()->grain;
    if (size < 32 || !pick(&m, 5) || (grain == FUZZ_LINES && !m.limit))
        return LLVMFuzzerMutate(data, size, most);
    if (grain == FUZZ_LINES)
        change_text(&m);
    else if (grain == FUZZ_INSTRUCTIONS && !pick(&m, 4))
        move_piece(&m, pick_instruction(&m), pick_instruction(&m));
    else if (grain == FUZZ_INSTRUCTIONS || m.limit + 8 < size)
        change_word(&m,
                    size - 4 * (1 + pick(&m, (size - (grain == FUZZ_BYTES ? m.limit : 0)) / 4)));
    else
        return LLVMFuzzerMutate(data, size, most);
    return m.size;
}
