#include "advice/traces.h"

#include "gpu/memory.h"

void lw_copy_requests(lw_arena *arena, lw_block_trace *trace)
{
    trace->requests.items =
        lw_copy(arena, trace->requests.items, trace->requests.count, sizeof(lw_request));
    trace->lines.items =
        lw_copy(arena, trace->lines.items, trace->lines.count, sizeof(lw_line_touch));
    trace->lines.capacity = trace->lines.count;
}

void lw_copy_warps(lw_arena *arena, lw_block_trace *trace)
{
    trace->warps = lw_copy(arena, trace->warps, trace->warp_count, sizeof *trace->warps);
}

lw_request *lw_global_request(const lw_block_trace *trace, const lw_event *event)
{
    lw_request *request =
        event->request_count ? &trace->requests.items[event->first_request] : NULL;
    return request && request->space == LW_SPACE_GLOBAL ? request : NULL;
}

uint32_t lw_sectors_of(const lw_block_trace *trace, const lw_request *request)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < request->line_count; i++)
        count += (uint32_t)__builtin_popcount(
            lw_touched_sectors(trace->lines.items[request->first_line + i]));
    return count;
}

uint32_t lw_add_sectors(lw_sector_set *set, const lw_block_trace *trace, const lw_request *request)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < request->line_count; i++) {
        lw_line_touch touch = trace->lines.items[request->first_line + i];
        uint64_t number = lw_touched_line(touch);
        uint32_t id = lw_map_intern(&set->ids, &number, sizeof number, set->touched.count);
        if (id == set->touched.count)
            LW_PUSH(set->ids.arena, set->touched, 0);
        count += (uint32_t)__builtin_popcount(lw_touched_sectors(touch) &
                                              ~(uint32_t)set->touched.items[id]);
        set->touched.items[id] |= (uint8_t)lw_touched_sectors(touch);
    }
    return count;
}

bool lw_has_any_sector(const lw_sector_set *set, const lw_block_trace *trace,
                       const lw_request *request)
{
    for (uint32_t i = 0; i < request->line_count; i++) {
        lw_line_touch touch = trace->lines.items[request->first_line + i];
        uint64_t number = lw_touched_line(touch);
        uint32_t id = lw_map_get(&set->ids, &number, sizeof number);
        if (id != LW_NONE && set->touched.items[id] & lw_touched_sectors(touch))
            return true;
    }
    return false;
}

void lw_touch_sectors(lw_arena *arena, lw_block_trace *trace, lw_request *request, uint64_t first,
                      uint32_t count)
{
    request->first_line = trace->lines.count;
    for (uint64_t sector = first; sector < first + count; sector++) {
        if (sector == first || sector % LW_LINE_SECTORS == 0)
            LW_PUSH(arena, trace->lines, lw_touch(sector / LW_LINE_SECTORS, 0, 0));
        LW_LAST(trace->lines) |= lw_touch(0, 1U << sector % LW_LINE_SECTORS, 0);
    }
    request->line_count = (uint8_t)(trace->lines.count - request->first_line);
}

void lw_widen_request(lw_arena *arena, lw_block_trace *trace, lw_request *request, uint32_t factor)
{
    uint32_t first = trace->lines.count;
    for (uint32_t i = 0; i < request->line_count; i++) {
        lw_line_touch touch = trace->lines.items[request->first_line + i];
        for (uint32_t k = 0; k < LW_LINE_SECTORS * factor; k++) {
            uint64_t sector = lw_touched_line(touch) * LW_LINE_SECTORS * factor + k,
                     line = sector / LW_LINE_SECTORS;
            if (!(lw_touched_sectors(touch) >> k / factor & 1) ||
                trace->lines.count - first == UINT8_MAX)
                continue;
            if (trace->lines.count == first || lw_touched_line(LW_LAST(trace->lines)) != line)
                LW_PUSH(arena, trace->lines, lw_touch(line, 0, 0));
            LW_LAST(trace->lines) |= lw_touch(0, 1U << sector % LW_LINE_SECTORS, 0);
        }
    }
    request->first_line = first;
    request->line_count = (uint8_t)(trace->lines.count - first);
    request->passes = LW_MAX(request->passes, request->line_count);
}

void lw_set_blocks(lw_sample *sample, uint64_t blocks)
{
    uint64_t sms = (uint64_t)sample->card->sms;
    sample->blocks = blocks;
    sample->blocks_per_sm = (blocks + sms - 1) / sms;
}

void lw_set_block_length(lw_sample *sample, double scale)
{
    sample->is_partial = true;
    sample->traced_instructions = 0;
    EACH_TRACE (trace, sample)
        for (uint32_t i = 0; i < trace->warp_count; i++)
            sample->traced_instructions += trace->warps[i].count / (double)sample->traces.count;
    sample->launch_instructions = scale * sample->traced_instructions;
}
