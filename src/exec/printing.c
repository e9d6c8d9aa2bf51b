// The driver's functions behind a kernel's `printf` and `assert`. By the calling convention, their
// arguments are in the registers from R4 on, which the step's `arguments` lists.

#include "exec/machine.h"

#include "base/real.h"

#include <stdlib.h>

enum {
    LONGEST_STRING = 1 << 20,
    WIDEST_FIELD = 4096,
    MOST_PRINTED = 64 << 20, // bytes, from one host thread in one launch
};

typedef struct call {
    const lw_exec_step *step;
    lw_warp *warp;
    uint32_t lane;
    lw_arena arena;
    uint64_t next; // the address of the next of printf's values
} call;

static uint64_t argument(const call *c, uint32_t word)
{
    const lw_value *registers = c->step->arguments;
    return lw_get(c->warp, (lw_value){registers[word].low, registers[word + 1].low}, c->lane);
}

static const char *string_at(call *c, uint64_t address)
{
    lw_text text = {.arena = &c->arena};
    uint8_t byte = 0;
    if (!address)
        return "(null)";
    while (text.size < LONGEST_STRING &&
           lw_peek(c->step, c->warp, c->lane, address + text.size, &byte) && byte)
        lw_text_char(&text, (char)byte);
    return lw_text_string(&text);
}

static uint64_t next_value(call *c, uint32_t size)
{
    uint64_t value = 0;
    uint8_t byte = 0;
    c->next = (c->next + size - 1) / size * size + size;
    for (uint32_t i = 1; i <= size && lw_peek(c->step, c->warp, c->lane, c->next - i, &byte); i++)
        value = value << 8 | byte;
    return value;
}

static int read_width(call *c, const char **at)
{
    char *end = NULL;
    long width = **at == '*' ? (int32_t)next_value(c, 4) : strtol(*at, &end, 10);
    *at = end ? end : *at + 1;
    return (int)LW_MAX(LW_MIN(width, WIDEST_FIELD), -WIDEST_FIELD);
}

// Formats the conversion that starts at `start`, and returns what follows it.
static const char *convert(call *c, const char *start, lw_text *out)
{
    const char *at = start + 1 + strspn(start + 1, "#-+0 "),
               *flags = lw_strndup(&c->arena, start, (size_t)(at - start));
    int width = read_width(c, &at), precision = -1;
    if (*at == '.') {
        at++;
        precision = read_width(c, &at);
    }
    uint32_t bits = strspn(at, "ljzt") ? 64 : 32;
    if (at[0] == 'h')
        bits = at[1] == 'h' ? 8 : 16;
    at += strspn(at, "hljzt");
    char kind = *at;
    if (!kind || !strchr("diouxXeEfFgGaAcsp", kind)) {
        lw_text_add(out, start, (size_t)(at - start));
        return at;
    }
    bool is_integer = strchr("diouxX", kind);
    const char *format = lw_format(&c->arena, "%s*.*%s%c", flags, is_integer ? "ll" : "",
                                   strchr("cp", kind) ? 's' : kind);
    uint64_t value = next_value(c, kind == 'c' || (is_integer && bits < 64) ? 4 : 8);
    if (kind == 'd' || kind == 'i')
        lw_text_printf(out, format, width, precision, (long long)lw_signed(value, bits));
    else if (is_integer)
        lw_text_printf(out, format, width, precision, (unsigned long long)lw_truncate(value, bits));
    else if (kind == 's')
        lw_text_printf(out, format, width, precision, string_at(c, value));
    else if (kind == 'c')
        lw_text_printf(out, format, width, -1, (char[]){(char)value, 0});
    else if (kind == 'p')
        lw_text_printf(out, format, width, -1,
                       value ? lw_format(&c->arena, "0x%llx", (unsigned long long)value) : "(nil)");
    else
        lw_text_printf(out, format, width, precision, lw_double(value));
    return at + 1;
}

static lw_text *text_of_block(lw_worker *worker)
{
    // The blocks of a cooperative launch interleave, so their output stays in the order of time.
    uint64_t block = worker->program->dispatch->cooperative ? 0 : worker->block.number;
    if (!worker->printed.count || LW_LAST(worker->printed).block != block)
        LW_PUSH(&worker->arena, worker->printed, (lw_printed){block, {.arena = &worker->arena}});
    return &LW_LAST(worker->printed).text;
}

void lw_print(const lw_exec_step *step, lw_warp *warp, uint32_t lane)
{
    lw_worker *worker = warp->worker;
    call c = {.step = step, .warp = warp, .lane = lane};
    lw_text line = {.arena = &c.arena};
    uint32_t values = 0;
    c.next = argument(&c, 2);
    for (const char *at = string_at(&c, argument(&c, 0)); *at && !warp->faulted;) {
        if (at[0] == '%' && at[1] != '%') {
            at = convert(&c, at, &line);
            values++;
        } else {
            lw_text_char(&line, *at);
            at += 1 + (*at == '%');
        }
    }
    lw_set(warp, step->arguments[0], lane, values);
    worker->printed_bytes += line.size;
    worker->output_truncated |= worker->printed_bytes > MOST_PRINTED;
    if (line.size && !worker->output_truncated && !worker->is_dry_run)
        lw_text_add(text_of_block(worker), line.data, line.size);
    lw_arena_free(&c.arena);
}

void lw_fail_assertion(const lw_exec_step *step, lw_warp *warp)
{
    lw_worker *worker = warp->worker;
    const uint32_t *block = worker->block.id;
    call c = {.step = step, .warp = warp};
    lw_text message = {.arena = &worker->arena};
    const char *test = NULL;
    LW_EACH_LANE (lane, warp->active) {
        uint32_t thread[3];
        c.lane = (uint32_t)lane;
        lw_thread_of(warp, c.lane, thread);
        const char *own = string_at(&c, argument(&c, 0));
        test = test ? test : own;
        lw_text_printf(&message,
                       "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
                       string_at(&c, argument(&c, 2)), (uint32_t)argument(&c, 4),
                       string_at(&c, argument(&c, 6)), block[0], block[1], block[2], thread[0],
                       thread[1], thread[2], own);
    }
    lw_raise(warp, step->insn, lw_first_lane(warp->active), LW_ASSERTION, "an assertion failed: %s",
             test);
    worker->fault.assertion_text = lw_text_string(&message);
    lw_arena_free(&c.arena);
}
