// Answers the requests of the stand-in runtime. A buggy program can overwrite the runtime's memory,
// so a request is checked like any other input.

#include "runtime/device/device.h"

#include "gpu/occupancy.h"
#include "os/channel.h"

#include <stdio.h>

enum {
    LARGEST_PAYLOAD = 1 << 30,
    MOST_TEXTURES = 1 << 20,
};

static const uint64_t WIDEST_SPAN = UINT64_C(1) << 38, NARROWEST_SPAN = 1 << 28;

static lw_bytes describe_device(lw_device *d, lw_bytes fat_binary, lw_problem *problem)
{
    if (!lw_choose_card(d, fat_binary, problem))
        return (lw_bytes){0};
    // The system may limit our address space, so smaller sizes are tried in turn.
    for (uint64_t span = WIDEST_SPAN; !d->pages.bytes && span >= NARROWEST_SPAN; span /= 2)
        lw_shared_pages_open(&d->pages, span);
    if (!d->pages.bytes)
        lw_problem_set(problem, LW_UNSUPPORTED,
                       "the system has no memory to share with the program");
    const lw_card *card = &d->session->card;
    const lw_architecture *a = lw_architecture_of((uint32_t)card->architecture);
    unsigned clock = d->session->program->settings.clock_mhz;
    // The bus moves data twice in each cycle.
    double dram_mhz =
        card->dram_mhz > 0 ? card->dram_mhz : card->dram_gbs * 1000 * 8 / 2 / card->dram_bits;
    lw_device_properties *f = LW_NEW(problem->arena, lw_device_properties, 1);
    *f = (lw_device_properties){.span = d->pages.size,
                                .dram_bytes = (uint64_t)card->dram_gib << 30,
                                .dram_gbs = (uint64_t)card->dram_gbs,
                                .dram_bits = (uint64_t)card->dram_bits,
                                .dram_khz = (uint64_t)(dram_mhz * 1000),
                                .ecc = card->ecc != 0,
                                .copy_engines = (uint64_t)card->copy_engines,
                                .l2_bytes = (uint64_t)(card->l2_kib * card->l2_partitions) << 10,
                                .clock_khz = (uint64_t)(clock ? clock : card->clock_mhz) * 1000,
                                .architecture = a->number,
                                .sms = (uint64_t)card->sms,
                                .warps = a->warps,
                                .blocks = a->blocks,
                                .shared_bytes = (uint64_t)a->shared_kib << 10,
                                .reserved_shared = lw_reserved_shared(a),
                                .fp64_ratio = (uint64_t)(card->fp32_rate / card->fp64_rate)};
    snprintf(f->name, sizeof f->name, "%s (modelled by lanewise)", card->title);
    return (lw_bytes){(const char *)f, sizeof *f};
}

static bool set_texture(lw_device *d, uint64_t handle, lw_bytes payload)
{
    lw_texture texture;
    if (payload.size != sizeof texture || handle - 1 > LW_MIN(d->textures.count, MOST_TEXTURES))
        return false;
    memcpy(&texture, payload.data, sizeof texture);
    if (!lw_texture_is_valid(&texture))
        return false;
    if (handle > d->textures.count)
        LW_PUSH(&d->arena, d->textures, texture);
    d->textures.items[handle - 1] = texture;
    return true;
}

static void describe_allocation(const lw_device *d, const lw_device_allocation *s, uint64_t out[4])
{
    if (s)
        memcpy(out, (uint64_t[]){lw_device_address(d, s), s->size, s->kind, s->flags},
               4 * sizeof *out);
}

// This and `answer` return false if the request is malformed.
static bool answer_about_memory(lw_device *d, const lw_message *request, lw_bytes payload,
                                uint64_t out[4])
{
    const uint64_t *in = request->values;
    lw_device_allocation *s = request->kind == LW_ASK_VARIABLE
                                  ? lw_device_variable(d, in[0], payload.data)
                                  : lw_device_find(d, in[0]);
    switch (request->kind) {
    case LW_ASK_SET_BASES:
        d->device_base = d->repeats.device_base = in[0];
        d->repeats.device_bytes = d->pages.size;
        d->host_base = in[1];
        return !d->allocations.count;
    case LW_ASK_ALLOCATE:
        out[0] = lw_is_allocated_by_program(in[1])
                     ? lw_device_allocate(d, in[0], (lw_memory_kind)in[1], in[2], NULL)
                     : 0;
        return true;
    case LW_ASK_FREE:
        if (s && lw_is_allocated_by_program(s->kind))
            lw_device_free(d, s);
        return true;
    case LW_ASK_FREE_BYTES:
        out[0] = lw_device_free_bytes(d);
        return true;
    case LW_ASK_TEXTURE:
        return set_texture(d, in[0], payload);
    default:
        if (s && request->kind == LW_ASK_VARIABLE && in[1] == LW_MEMORY_MANAGED_VARIABLE)
            s->kind = LW_MEMORY_MANAGED_VARIABLE;
        describe_allocation(d, s, out);
        return request->kind == LW_ASK_VARIABLE || request->kind == LW_ASK_FIND;
    }
}

static bool answer(lw_device *d, const lw_message *request, lw_bytes payload, lw_message *reply,
                   lw_bytes *more, lw_problem *problem)
{
    const uint64_t *in = request->values;
    lw_loaded_kernel *kernel = in[0] - 1 < d->kernels.count ? d->kernels.items[in[0] - 1] : NULL;
    if (!d->pages.bytes && request->kind != LW_ASK_DEVICE && request->kind != LW_ASK_STOP)
        return false;
    if (request->kind != LW_ASK_LAUNCH)
        lw_forget_hashes(&d->repeats);
    switch (request->kind) {
    case LW_ASK_DEVICE:
        *more = describe_device(d, payload, problem);
        return true;
    case LW_ASK_MODULE:
        reply->values[0] = lw_device_load(d, (lw_code_form)in[0], payload, problem);
        return true;
    case LW_ASK_KERNEL:
        if ((reply->values[0] = lw_device_kernel(d, in[0], payload.data)))
            *more = lw_describe_kernel(problem->arena, d, LW_LAST(d->kernels));
        return true;
    case LW_ASK_BLOCKS:
        reply->values[0] = kernel ? lw_resident_blocks(d, kernel, in[1], in[2]) : 0;
        return kernel;
    case LW_ASK_LAUNCH:
        if (kernel)
            *more = lw_device_launch(d, kernel, payload, reply, problem);
        return kernel;
    case LW_ASK_RESET:
        lw_device_reset(d);
        return true;
    case LW_ASK_NOTE:
        lw_note_assumption(d->session->notes, payload.data);
        return true;
    case LW_ASK_STOP:
        lw_problem_set(problem, LW_UNSUPPORTED, "%s", payload.data);
        return true;
    default:
        return answer_about_memory(d, request, payload, reply->values);
    }
}

bool lw_device_serve(lw_device *d)
{
    lw_session *s = d->session;
    lw_arena arena = {0};
    lw_problem problem = {.arena = &arena};
    lw_message request, reply = {0};
    lw_bytes more = {0};
    bool present = lw_channel_receive(d->connection, &request, sizeof request) &&
                   request.size <= LARGEST_PAYLOAD;
    char *payload = present ? lw_alloc(&arena, request.size + 1, 1) : NULL;
    present = present && lw_channel_receive(d->connection, payload, request.size);
    if (present && !s->must_stop &&
        !answer(d, &request, (lw_bytes){payload, request.size}, &reply, &more, &problem))
        lw_problem_set(&problem, LW_BAD_INPUT,
                       "the program sent a malformed request; it may have overwritten the "
                       "runtime's memory");
    if (problem.status != LW_OK && problem.status != LW_CANCELLED)
        lw_session_fail(s, &problem);
    reply.kind = s->must_stop |= problem.status != LW_OK;
    reply.size = more.size;
    present = present &&
              lw_channel_move(d->connection, true, &reply, sizeof reply,
                              request.kind == LW_ASK_DEVICE && !s->must_stop ? &d->pages.descriptor
                                                                             : NULL) &&
              lw_channel_send(d->connection, more.data, more.size);
    lw_arena_free(&arena);
    return present;
}
