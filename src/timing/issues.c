// What each instruction asks of the SM: its unit, its control bits and its register banks. The
// pipes are as Nsight Compute's Profiling Guide describes them, and the banks as in Huerta et al.,
// "Analyzing Modern NVIDIA GPU cores".

#include "timing/model.h"

#include "gpu/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SOURCE_SLOTS = 3,
    PRIVATE_FP64_RATE = 16, // from which each scheduler has its own pipe
};

typedef struct spelling {
    const char *name; // with its modifiers
    const char *operands;
} spelling;

static spelling spelling_of(lw_arena *arena, const char *text)
{
    text += *text == '@' ? strcspn(text, " ") : 0;
    text += strspn(text, " ");
    size_t size = strcspn(text, " ");
    return (spelling){lw_strndup(arena, text, size), text + size};
}

static bool is(spelling s, const char *mnemonics, lw_arena *arena)
{
    return lw_is_one_of(lw_strndup(arena, s.name, strcspn(s.name, ".")), mnemonics);
}

static uint16_t interval_at(double rate)
{
    return (uint16_t)ceil(LW_WARP_LANES * LW_SCHEDULERS / rate);
}

// A shape such as 16816 is M, then an N of 8, then K. The rates are for halves.
static uint16_t tensor_interval(spelling s, const lw_card *card)
{
    const char *shape = s.name + strcspn(s.name, "0123456789");
    double m = *shape == '1' ? 16 : 8,
           k = strlen(shape) > 3 || (m == 8 && strlen(shape) > 2)
                   ? strtod(shape + (m == 16 ? 3 : 2), NULL)
                   : 8,
           rate = *s.name == 'D' ? card->fp64_rate * (card->fp64_rate < PRIVATE_FP64_RATE ? 1 : 2)
                  : *s.name == 'I'
                      ? card->tensor_rate * (strstr(s.name, "S4") || strstr(s.name, "U4") ? 4 : 2)
                  : strstr(s.name, "TF32") ? card->tensor_fp32_rate / 2
                  : strstr(s.name, ".F32") ? card->tensor_fp32_rate
                                           : card->tensor_rate;
    return (uint16_t)LW_MIN(ceil(m * 8 * k * LW_SCHEDULERS / rate), UINT16_MAX);
}

static void describe_access(lw_arena *arena, spelling s, lw_issue *issue)
{
    issue->unit = is(s, "LDC", arena) ? LW_UNIT_CONSTANT : LW_UNIT_LSU;
    issue->flags |= LW_QUEUED;
    if (is(s, "LD ST LDG STG LDL STL LDGSTS ATOM ATOMG RED REDG TEX TLD TLD4", arena))
        issue->flags |= LW_FAR;
    if (strstr(s.name, ".STRONG.GPU") || strstr(s.name, ".STRONG.SYS") || strstr(s.name, ".BYPASS"))
        issue->flags |= LW_SKIPS_L1;
    if (is(s, "LDGSTS", arena))
        issue->flags |= LW_COPIES;
    if (is(s, "MEMBAR", arena))
        issue->flags |= strstr(s.name, ".CTA") ? LW_FENCES : LW_FENCES | LW_FENCES_FAR;
}

static void describe_slow(spelling s, bool doubles, const lw_card *card, lw_issue *issue)
{
    bool shared = doubles && card->fp64_rate < PRIVATE_FP64_RATE;
    issue->unit = shared ? LW_UNIT_DOUBLE : LW_UNIT_SPECIAL;
    issue->flags |= LW_QUEUED;
    issue->interval = strstr(s.name, "S2R") ? 1
                      : shared              ? interval_at(card->fp64_rate * LW_SCHEDULERS)
                                            : interval_at(card->special_rate);
    issue->latency = (uint16_t)(shared ? card->fp64_cycles : card->special_cycles);
}

static void choose_unit(lw_arena *arena, const lw_insn *insn, spelling s, const lw_card *card,
                        lw_issue *issue)
{
    issue->latency = (uint16_t)card->special_cycles;
    issue->interval = interval_at(card->integer_rate);
    if (insn->pipe == LW_PIPE_MEMORY || insn->pipe == LW_PIPE_TEXTURE || is(s, "BAR", arena) ||
        (is(s, "S2R", arena) && !strstr(s.operands, "CTAID"))) {
        describe_access(arena, s, issue);
    } else if (insn->pipe == LW_PIPE_SPECIAL) {
        describe_slow(s, strstr(s.name, "64") && !is(s, "MUFU", arena), card, issue);
    } else if (insn->pipe == LW_PIPE_DOUBLE && card->fp64_rate < PRIVATE_FP64_RATE) {
        describe_slow(s, true, card, issue);
    } else if (insn->pipe == LW_PIPE_DOUBLE || insn->pipe == LW_PIPE_HALF) {
        issue->unit = insn->pipe == LW_PIPE_HALF ? LW_UNIT_HALF : LW_UNIT_DOUBLE;
        issue->interval =
            interval_at(insn->pipe == LW_PIPE_HALF ? card->fp16_rate : card->fp64_rate);
    } else if (insn->pipe == LW_PIPE_TENSOR) {
        issue->unit = LW_UNIT_TENSOR;
        issue->interval = tensor_interval(s, card);
        issue->latency += issue->interval;
    } else if (insn->pipe == LW_PIPE_FMA) {
        issue->unit = *s.name == 'F' ? LW_UNIT_FMA : LW_UNIT_MULTIPLY;
        issue->interval = *s.name == 'F' ? 2
                          : strstr(s.name, ".WIDE") || strstr(s.name, ".HI")
                              ? (uint16_t)(2 * issue->interval)
                              : issue->interval;
    } else {
        issue->unit = insn->pipe == LW_PIPE_ALU       ? LW_UNIT_ALU
                      : insn->pipe == LW_PIPE_UNIFORM ? LW_UNIT_UNIFORM
                                                      : LW_UNIT_CONTROL;
        issue->interval = issue->unit == LW_UNIT_CONTROL ? 1 : issue->interval;
    }
}

// A register's bank is its parity. Each source slot of each bank can keep its last register, if
// `.reuse` asks. `kept` is that cache, in registers from 1.
static void count_reads(const char *operands, uint32_t kept[SOURCE_SLOTS][LW_REGISTER_BANKS],
                        lw_issue *issue)
{
    uint32_t slot = 0;
    for (const char *at = strchr(operands, ','); at && slot < SOURCE_SLOTS; at = strchr(at, ',')) {
        at += strspn(at, ", -|~!");
        if (*at == 'P' || lw_starts_with(at, "UP"))
            continue;
        char *end = NULL;
        uint32_t number = *at == 'R' && at[1] != 'Z' ? (uint32_t)strtoul(at + 1, &end, 10) + 1 : 0,
                 bank = number % LW_REGISTER_BANKS;
        if (number) {
            issue->reads[0][bank]++;
            if (kept[slot][bank] != number)
                issue->reads[1][bank]++;
            kept[slot][bank] = lw_starts_with(end + (*end == '|'), ".reuse") ? number : 0;
        }
        slot++;
    }
}

// The RTX A4500 reports show one miss for the launch's own bank, however many lines a kernel reads.
static uint32_t constant_line(const char *operands)
{
    char *end = NULL;
    const char *at = strstr(operands, "c[0x");
    unsigned long bank = at ? strtoul(at + 2, &end, 16) : 0;
    at = at ? strchr(end, '[') : NULL;
    if (!at || at[1] != '0')
        return 0;
    return (uint32_t)(bank ? (bank << 16 | strtoul(at + 1, NULL, 16)) / LW_LINE_BYTES : 0) + 1;
}

const lw_issue *lw_describe_issues(lw_arena *arena, const lw_module *module, const lw_card *card)
{
    lw_issue *issues = LW_NEW(arena, lw_issue, module->insns.count);
    uint32_t kept[SOURCE_SLOTS][LW_REGISTER_BANKS] = {{0}};
    for (uint32_t i = 0; i < module->insns.count; i++) {
        const lw_insn *insn = &module->insns.items[i];
        if (!insn->text)
            continue;
        lw_schedule schedule = lw_schedule_of(insn->control);
        spelling s = spelling_of(arena, insn->text);
        lw_issue *issue = &issues[i];
        *issue = (lw_issue){.stall = (uint8_t)LW_MAX(schedule.stall, 1),
                            .written = (uint8_t)schedule.written,
                            .read = (uint8_t)schedule.read,
                            .waits = (uint8_t)schedule.waits,
                            .flags = schedule.yields ? LW_YIELDS : 0,
                            .constant = constant_line(s.operands)};
        choose_unit(arena, insn, s, card, issue);
        if (is(s, "LDGDEPBAR", arena))
            issue->flags |= LW_COMMITS;
        uint32_t allowed = 0;
        issue->counted = (uint8_t)lw_counted_wait(insn, &allowed);
        issue->allowed = (uint8_t)allowed;
        if (issue->unit >= LW_UNIT_ALU && issue->unit <= LW_UNIT_HALF)
            count_reads(s.operands, kept, issue);
    }
    return issues;
}
