// What a rule is, and what it words its findings with.
#ifndef LW_RULES_RULE_H
#define LW_RULES_RULE_H

#include "analysis/addresses.h"
#include "rules/lint.h"
#include "source/spans.h"

typedef struct lw_rule {
    const char *name;
    lw_severity severity;                             // the highest that it gives
    void (*check_node)(lw_lint *lint, uint32_t node); // for each node that some lane reaches
    void (*check_entry)(lw_lint *lint);
    bool reads_amd_code;
} lw_rule;

#define LW_RULE(name) extern const lw_rule lw_rule_##name;
#include "rules/rules.def"

/// Where a finding goes and what it is about. The texts are NULL when the source does not show
/// them.
typedef struct lw_source_site {
    lw_place place;
    const char *whole; // `table[i]`, or `if (x < 0)`
    const char *part;  // `i`, or `x < 0`
    lw_span span;
    const char *resource; // that a machine's access is to
    bool in_toolkit;      // no line of the user's leads to it
} lw_source_site;

// lint.c
/// False if a finding at this node would be dropped: it is only possible, or has been made already
/// for another call of the same function.
bool lw_lint_wants(lw_lint *lint, uint32_t node, lw_severity severity, lw_verdict verdict);
/// The finding is valid until the next is reported.
lw_finding *lw_lint_report(lw_lint *lint, const lw_source_site *site, lw_severity severity,
                           lw_verdict verdict, const char *format, ...) LW_PRINTF(5, 6);
void lw_lint_help(lw_lint *lint, lw_finding *finding, const char *format, ...) LW_PRINTF(3, 4);
/// Says what the hazard costs on one vendor, if the target is theirs.
void lw_lint_cost(lw_lint *lint, lw_finding *finding, lw_vendor vendor, const char *text);
/// The spelling of something in the code's own language.
const char *lw_in_language(const lw_lint *lint, const char *hlsl, const char *glsl,
                           const char *cuda);
/// "wave" and "group", or in CUDA "warp" and "block".
const char *lw_lint_wave(const lw_lint *lint);
const char *lw_lint_group(const lw_lint *lint);
/// "differs" or "may differ".
const char *lw_differs(lw_verdict verdict);
/// "the index `i`", or "the index" without the text.
const char *lw_lint_quote(lw_lint *lint, const char *noun, const char *text);

// sites.c
/// Where the user wrote a node: for one that comes from a macro, the macro's use.
lw_location lw_location_of(const lw_lint *lint, uint32_t node);
const lw_source *lw_source_of(const lw_lint *lint, lw_location location);
/// At a span, or failing that at the node's statement.
lw_source_site lw_site_at(lw_lint *lint, uint32_t node, lw_span span);
/// Whether a node of AMD's code shows at a line that does not spell it out.
bool lw_borrows_location(lw_lint *lint, uint32_t node);
/// A block's branch, or its compare if only that has a line.
uint32_t lw_node_of_amd_branch(lw_lint *lint, uint32_t block);
lw_source_site lw_site_of_branch(lw_lint *lint, uint32_t block);
lw_source_site lw_site_of_call(lw_lint *lint, uint32_t node, const char *names);
/// The lookup behind an ELEMENT, a DESCRIPTOR or a typed buffer's IMAGE_READ, used by `access`.
lw_source_site lw_site_of_subscript(lw_lint *lint, uint32_t subscript, uint32_t access);
/// The first subscript of an access that is not uniform, or else the access itself.
lw_source_site lw_site_of_access(lw_lint *lint, uint32_t access);
/// Names the resource and binding that a node touches in `finding`, and returns both as a phrase
/// such as "`bones` in `Skeleton` (b1)". `array` is the member that is indexed, or NULL.
const char *lw_name_resource(lw_lint *lint, uint32_t node, const char *array, lw_finding *finding);

// machine_sites.c
lw_source_site lw_site_of_machine_access(lw_lint *lint, uint32_t access);

// evidence.c
/// Adds the steps by which `node` comes to differ within `scope`.
void lw_lint_trace(lw_lint *lint, lw_finding *finding, uint32_t node, lw_scope scope);
/// The same for the condition of the branch that ends `block`, and then the branch with `message`.
void lw_lint_trace_branch(lw_lint *lint, lw_finding *finding, uint32_t block, lw_scope scope,
                          const char *message);
/// "the group id"
const char *lw_origin_description(lw_origin origin);
/// What the source calls a value, or NULL.
const char *lw_name_value(lw_lint *lint, uint32_t node);

#endif
