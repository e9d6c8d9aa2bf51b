// The definition of a rule, and the helpers with which rules place and word their findings.
#ifndef LW_RULES_RULE_H
#define LW_RULES_RULE_H

#include "analysis/addresses.h"
#include "rules/lint.h"
#include "source/spans.h"

typedef struct lw_rule {
    const char *name;
    lw_severity severity; // the highest severity that its findings have
    // Called for each node that some lane reaches, other than ALU nodes; or NULL.
    void (*check_node)(lw_lint *lint, uint32_t node);
    void (*check_entry)(lw_lint *lint); // called once for the entry point; or NULL
    bool reads_amd_code;                // the rule also runs on AMD's machine code
} lw_rule;

#define LW_RULE(name) extern const lw_rule lw_rule_##name;
#include "rules/rules.def"

/// The piece of source that a finding points at. A text is NULL if the source does not show it.
typedef struct lw_source_site {
    lw_place place;
    const char *whole;    // the whole construct, such as `table[i]` or `if (x < 0)`
    const char *part;     // its index or condition, such as `i` or `x < 0`
    lw_span span;         // the tokens of `whole`
    const char *resource; // for an access in machine code: the name of the array or pointer
    bool in_toolkit;      // the code belongs to the toolkit or a built-in function, not to the user
} lw_source_site;

// lint.c
/// Whether to report a finding at this node. Returns false if it is only possible and those are not
/// wanted, or if it was already reported for another inlined or unrolled copy of the code. The
/// node, and each such copy, becomes one of the instructions of the finding's hazard.
bool lw_lint_wants(lw_lint *lint, uint32_t node, lw_severity severity, lw_verdict verdict);
/// Adds a finding. The pointer is valid until the next is added.
lw_finding *lw_lint_report(lw_lint *lint, const lw_source_site *site, lw_severity severity,
                           lw_verdict verdict, const char *format, ...) LW_PRINTF(5, 6);
void lw_lint_help(lw_lint *lint, lw_finding *finding, const char *format, ...) LW_PRINTF(3, 4);
/// What replaces a rule's own help in a Triton kernel, or NULL if that serves.
const char *lw_triton_help(const char *rule);
/// Adds what the hazard costs on some vendors' GPUs, if the target includes one of them.
void lw_lint_cost(lw_lint *lint, lw_finding *finding, lw_vendor vendor, const char *text);
/// Chooses the word for the language that the code is in. `cuda` serves all machine code.
const char *lw_in_language(const lw_lint *lint, const char *hlsl, const char *glsl,
                           const char *cuda);
/// "wave" and "group", or in CUDA "warp" and "block".
const char *lw_lint_wave(const lw_lint *lint);
const char *lw_lint_group(const lw_lint *lint);
/// "differs" or "may differ".
const char *lw_differs(lw_verdict verdict);
/// A noun and the quoted text, as in "the index `i`". It is the noun alone if `text` is NULL.
const char *lw_lint_quote(lw_lint *lint, const char *noun, const char *text);

// hazards.c
/// The record of a finding's hazard. The pointer is valid until the next finding is added.
lw_hazard *lw_lint_hazard(lw_lint *lint, const lw_finding *finding);
/// States what one run of each of the hazard's instructions takes, and what would do. The finding
/// is weighed by that, and a warning whose cause is a small part of the work becomes a note.
void lw_lint_excess(lw_lint *lint, const lw_finding *finding, lw_excess_kind kind, double cost,
                    double ideal);
/// Adds an instruction to the hazard, besides those that were passed to lw_lint_wants.
void lw_lint_include(lw_lint *lint, const lw_finding *finding, uint32_t node);
/// These two say what has to change: the code at a place, such as a branch, or the array or buffer
/// of a name, which may be NULL. A rule's findings with one cause are weighed and shown together.
/// A finding for which neither is called is its own cause.
void lw_lint_cause_at(lw_lint *lint, const lw_finding *finding, const lw_place *place);
void lw_lint_cause_named(lw_lint *lint, const lw_finding *finding, const char *name);

// weigh.c and calls.c, which complete the findings after all the rules have run
void lw_lint_weigh(lw_lint *lint);
void lw_lint_find_calls(lw_lint *lint);
/// The card whose rates weigh the findings: the target's, or a usual one of the architecture.
lw_card lw_lint_card(const lw_lint *lint);
/// For a rule whose severity depends on it: the share of the entry point's time that mending a
/// hazard would save, before it is reported.
double lw_lint_share_of(lw_lint *lint, const lw_hazard *hazard);
/// Likewise, the share that would be saved if an SM held twice `resident` waves.
double lw_lint_share_of_more_waves(lw_lint *lint, uint32_t resident);

// sites.c
/// The place where the user wrote a node. For a node from a macro, that is the macro's use.
lw_location lw_location_of(const lw_lint *lint, uint32_t node);
/// The source that a location is in, or NULL if it is missing, a listing, or not to be quoted.
const lw_source *lw_source_of(const lw_lint *lint, lw_location location);
/// A copy of the lint that reads every file, even one that may not be quoted. None of the text that
/// it finds may reach a message.
lw_lint lw_with_every_source(const lw_lint *lint);
/// The site of a span, or of the node's whole statement if the span is empty.
lw_source_site lw_site_at(lw_lint *lint, uint32_t node, lw_span span);
/// The same for a location in one of the SSA view's contexts.
lw_place lw_place_in_context(const lw_lint *lint, lw_location location, uint32_t context,
                             lw_span span);
/// Whether a node of AMD's code has no line of its own, and so is shown at the line of a nearby
/// instruction or of the call to a built-in function.
bool lw_borrows_location(lw_lint *lint, uint32_t node);
/// The node whose line stands for a block's branch: the branch, or its compare if only that has
/// one.
uint32_t lw_node_of_amd_branch(lw_lint *lint, uint32_t block);
lw_source_site lw_site_of_branch(lw_lint *lint, uint32_t block);
/// The site of a call to one of the space-separated `names` in the node's statement.
lw_source_site lw_site_of_call(lw_lint *lint, uint32_t node, const char *names);
/// Whether a node touches one of OpenGL's bindless textures, whose "index" is its handle.
bool lw_is_bindless(const lw_ssa *ssa, uint32_t node);
/// The site of the lookup that `access` uses. `subscript` is an ELEMENT, a DESCRIPTOR or a typed
/// buffer's IMAGE_READ.
lw_source_site lw_site_of_subscript(lw_lint *lint, uint32_t subscript, uint32_t access);
/// The site of an access's first subscript that is not uniform, or else of the access itself.
lw_source_site lw_site_of_access(lw_lint *lint, uint32_t access);
/// Names the resource and binding that a node touches in `finding`, and returns both as a phrase
/// such as "`bones` in `Skeleton` (b1)". `array` is the member that is indexed, or NULL.
const char *lw_name_resource(lw_lint *lint, uint32_t node, const char *array, lw_finding *finding);

// entry_site.c
/// The name of the entry point in its definition.
lw_source_site lw_site_of_entry(lw_lint *lint);
/// Where the source gives the size of a group, or else the site of the entry point.
lw_source_site lw_site_of_group_size(lw_lint *lint);

/// The groups of the launch that is being judged, or 0 if that is unknown.
double lw_lint_grid_size(const lw_lint *lint);

// sequences.c
/// The number of the running rule's finding for a node's line. If it has none yet, that is the
/// number of the next finding, which the rule must then report.
uint32_t lw_lint_claim_line(lw_lint *lint, uint32_t node);
/// `owners` gives each node the number of a finding, or LW_NONE. Adds the nodes to those hazards.
void lw_lint_include_owned(lw_lint *lint, const uint32_t *owners);
/// Adds a step of evidence at a node. In machine code, it also shows the instruction.
void lw_lint_step(lw_lint *lint, lw_finding *finding, uint32_t node, const char *message);

// mip_levels.c
/// If a sample's texture is of a kind that seldom has more than one mip level, a noun phrase for
/// that kind. Otherwise NULL.
const char *lw_sign_of_one_mip_level(lw_lint *lint, uint32_t sample);

// machine_sites.c
/// Whether any of the sources declares the name with a qualifier, such as `const`.
bool lw_is_declared(const lw_lint *lint, const char *qualifier, const char *name);
lw_source_site lw_site_of_machine_access(lw_lint *lint, uint32_t access);

// fixes.c
/// These give a finding in CUDA source its fix, where the source has a form that can be edited.
/// `stride` and `bytes` are those of the access.
void lw_offer_padding(lw_lint *lint, lw_finding *finding, int64_t stride, uint32_t bytes);
void lw_offer_floats(lw_lint *lint, lw_finding *finding, const lw_source_list *sources);
void lw_offer_unrolling(lw_lint *lint, lw_finding *finding, uint32_t factor);
void lw_offer_restrict(lw_lint *lint, lw_finding *finding);
void lw_offer_grid_constant(lw_lint *lint, lw_finding *finding, const char *parameter);

// evidence.c
/// Adds the evidence for a finding: the steps from a source of divergence in `scope` to `node`.
void lw_lint_trace(lw_lint *lint, lw_finding *finding, uint32_t node, lw_scope scope);
/// Adds the evidence for the condition that ends `block`, and a last step with `message` at the
/// branch.
void lw_lint_trace_branch(lw_lint *lint, lw_finding *finding, uint32_t block, lw_scope scope,
                          const char *message);
/// A noun phrase for a system value or input, such as "the group id".
const char *lw_origin_description(lw_origin origin);
/// The name of a value in the source, or NULL.
const char *lw_name_value(lw_lint *lint, uint32_t node);

#endif
