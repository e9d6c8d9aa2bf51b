#include "races/places.h"

#include "source/declarations.h"
#include "source/spans.h"

#include <string.h>

static const lw_source *source_at(const lw_unit *unit, lw_location at)
{
    return at.line && !unit->source_is_code ? unit->files.items[at.file].source : NULL;
}

static lw_place place_at(lw_arena *arena, const lw_unit *unit, lw_location at, lw_span span)
{
    lw_known_file file = at.line
                             ? unit->files.items[at.file]
                             : (lw_known_file){.path = unit->path, .canonical_path = unit->path};
    lw_place place = {.file = file.path,
                      .canonical_path = file.canonical_path,
                      .line = at.line,
                      .column = at.column,
                      .function = unit->entry.name};
    if (!span.source)
        span = lw_ends_with_any_case(place.file, ".py")
                   ? lw_find_line(source_at(unit, at), at.line)
                   : lw_find_statement(source_at(unit, at), at.line, at.column);
    lw_underline(arena, &place, span);
    return place;
}

static lw_location location_of(const lw_unit *unit, uint32_t insn)
{
    return lw_user_code_location(unit->module, unit->module->insns.items[insn].location);
}

lw_place lw_place_of_insn(lw_arena *arena, const lw_unit *unit, uint32_t insn)
{
    lw_place place = place_at(arena, unit, location_of(unit, insn), (lw_span){0});
    place.address = unit->module->insns.items[insn].address;
    return place;
}

static bool is_declared_shared(const lw_unit *unit, const char *name)
{
    for (uint32_t i = 0; i < unit->files.count; i++)
        if (lw_declares(unit->files.items[i].source, "__shared__", name))
            return true;
    return false;
}

lw_place lw_place_of_access(lw_arena *arena, const lw_unit *unit, uint32_t insn, lw_opcode opcode,
                            lw_space space, const char **memory)
{
    lw_location at = location_of(unit, insn);
    lw_lookups lookups = lw_find_subscripts(arena, source_at(unit, at), at.line);
    const lw_lookup *found = NULL;
    const char *array = NULL;
    bool is_only = true, has_one_name = true;
    for (const lw_lookup *l = lookups.items; l < lookups.items + lookups.count; l++) {
        const char *name = lw_token_text(arena, l->name.source, l->name.first),
                   *quoted = lw_format(arena, "`%s`", name);
        bool fits = unit->kernel && space == LW_SPACE_SHARED ? is_declared_shared(unit, name)
                                                             : strstr(*memory, quoted) != NULL;
        if (!fits || (opcode == LW_OP_STORE ? !l->assigned && !l->updated : l->assigned))
            continue;
        is_only &= !found || lw_spans_match(found->whole, l->whole);
        has_one_name &= !found || lw_equal(array, quoted);
        array = quoted;
        found = found ? found : l;
    }
    if (found && has_one_name)
        *memory = array;
    lw_place place = place_at(arena, unit, at, found && is_only ? found->whole : (lw_span){0});
    place.address = unit->module->insns.items[insn].address;
    return place;
}

static bool is_waived(lw_arena *arena, const lw_unit *unit, const char *rule, const lw_place *place)
{
    for (uint32_t i = 0; i < unit->files.count; i++)
        if (lw_equal(unit->files.items[i].canonical_path, place->canonical_path) &&
            lw_is_waived(arena, &unit->waivers.items[i], rule, place->line))
            return true;
    return false;
}

// A race has two ends, and a waiver at either will do.
void lw_add_calls_and_waivers(lw_arena *arena, const lw_unit *unit, uint32_t insn,
                              lw_finding *finding)
{
    const lw_module *module = unit->module;
    finding->waived = is_waived(arena, unit, finding->rule, &finding->place);
    for (uint32_t i = 0; i < finding->evidence.count; i++)
        finding->waived |= is_waived(arena, unit, finding->rule, &finding->evidence.items[i].place);
    for (lw_location at = location_of(unit, insn); at.inlined_at;) {
        at = module->call_sites.items[at.inlined_at - 1];
        lw_inlined_call call = {.place = place_at(arena, unit, at, (lw_span){0}),
                                .in_library = at.line && module->files.items[at.file].system};
        call.waived = is_waived(arena, unit, finding->rule, &call.place);
        finding->waived |= call.waived;
        LW_PUSH(arena, finding->calls, call);
        memmove(finding->calls.items + 1, finding->calls.items,
                (finding->calls.count - 1) * sizeof call);
        finding->calls.items[0] = call;
    }
}
