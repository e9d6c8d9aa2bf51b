// The report of a run, as plain data that does not point into the analysis.
#ifndef LW_RESULT_RESULT_H
#define LW_RESULT_RESULT_H

#include "base/problem.h"
#include "result/cause_cycles.h"
#include "result/stats.h"
#include "result/tuning.h"
#include "source/spans.h"

/// A place in source code. For code with no line information, `file` is the module, and `function`
/// and `address` tell places apart.
typedef struct lw_place {
    const char *file;
    const char *canonical_path; // the same however the file was named; usually its real path
    uint32_t line, column, end_line, end_column; // the end is one past the last character
    const char *excerpt;      // the text of `line`, or part of it if it is long; or NULL
    uint32_t excerpt_skipped; // characters of the line that come before the excerpt
    const char *function;
    uint32_t address;
} lw_place;

typedef struct lw_evidence_step {
    lw_place place;
    const char *message;
} lw_evidence_step;

/// An inlined call on the way to a finding.
typedef struct lw_inlined_call {
    lw_place place;
    bool in_library; // the call is itself in a library's header
    bool waived;     // a comment at the call silences the finding's rule
} lw_inlined_call;

/// A search is one input, analysed with one set of options. A baseline records which searches found
/// each entry, so that a run drops an entry only after it has repeated them.
typedef struct lw_search {
    const char *input;   // the input's canonical path
    const char *options; // everything that decides what is found there, as text
} lw_search;

typedef LW_VEC(lw_search) lw_searches;

/// What a run searched for findings, and what it was told to ignore.
typedef struct lw_coverage_record {
    lw_searches searches;
    lw_strings rules_off;
    lw_strings excluded; // the canonical paths of headers whose findings were left out
} lw_coverage_record;

/// In a search's options, this comes before the name of the only entry point that was analysed.
#define LW_SEARCH_ENTRY "-E "
/// The options of a search that a baseline or a saved result did not record. Searching the input
/// with its usual options counts as repeating it.
#define LW_SEARCH_UNRECORDED "?"
/// Likewise for a finding in a header, which other inputs may have had too. Only a check of a whole
/// folder or database counts as repeating it.
#define LW_SEARCH_UNRECORDED_INCLUDERS "??"

/// A cost is worth acting on if mending it saves this share of its entry point's time.
#define LW_WORTHWHILE_WEIGHT 0.03

struct lw_finding {
    const char *rule;
    lw_severity severity;
    bool possible;     // it rests on a verdict of "possibly divergent"
    bool waived;       // a comment in the source silences it
    bool accepted;     // a baseline has it
    bool only_counted; // it came from a saved result that kept only its rule, severity and place
    lw_place place;
    const char *message;
    const char *label; // the text beside the underlined expression
    const char *expression, *resource, *binding;
    uint32_t ways; // the degree of a bank conflict
    LW_VEC(lw_evidence_step) evidence;
    lw_strings costs, help;
    lw_fixes fixes; // each edits only the file of the hazard itself

    const char *cause; // equal for the findings that one change would mend
    // The estimated share of the entry point's time that mending its cause would save, and the same
    // for this place alone. Exactly 0 or 1 is no estimate: see lw_weight_without_estimate.
    double weight, own_weight;
    lw_cause_cycles cycles;    // that the weight comes from, with an AMD target
    lw_severity full_severity; // its severity before a small weight lowered it

    LW_VEC(lw_inlined_call) calls; // from the entry point inward
    const char *call_path;         // in a kernel, as lw_call_paths spells it; or NULL
    bool in_library;               // it was found in a library's header
    lw_place moved_from; // if `place` is a call, the place inside it; otherwise it has no file

    lw_strings entries;    // the names of the first few entry points that have it
    uint32_t permutations; // the number of permutations that have it
    uint32_t compiled;     // the number of permutations that use its file
    const char *command;   // a command that reproduces it
    const char *input;     // the canonical path of the first input that has it
    lw_searches found_by;
};

struct lw_error {
    lw_arena arena; // empty when a report owns the error
    lw_status status;
    const char *input;
    lw_place place;
    const char *reason;
    const char *message; // the place and the reason together
    const char *command;
    const char *cause; // the macro, header or other name that it lacks, or NULL
    uint32_t permutations;
};

/// A sentence about an input that is neither a finding nor a failure: an assumption, or the reason
/// that something was skipped. `file` may be NULL.
typedef struct lw_remark {
    const char *file, *message;
} lw_remark;

typedef LW_VEC(lw_finding) lw_findings;
typedef LW_VEC(lw_error) lw_errors;
typedef LW_VEC(lw_remark) lw_remarks;

/// How many branch conditions, and run-time indices of buffers and descriptors, got each verdict.
typedef struct lw_verdict_counts {
    uint64_t uniform, possible, divergent;
} lw_verdict_counts;

typedef struct lw_quoted_file {
    const char *file, *text;
} lw_quoted_file;

/// A source file, and the number of permutations that were compiled from it.
typedef struct lw_source_use {
    const char *canonical_path;
    uint32_t permutations;
    bool is_input; // it was an input itself, and not only included
} lw_source_use;

typedef LW_VEC(lw_source_use) lw_source_uses;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it is grouped for reading
struct lw_report {
    lw_arena arena; // holds everything below

    // What was read
    const char *folder;      // the folder that relative paths start from
    const char *repository;  // the repository's root: `folder`, unless CI names another
    lw_strings inputs;       // the paths, as the user gave them
    lw_strings dependencies; // every file that was read, for a depfile
    lw_source_uses uses;
    lw_coverage_record coverage;
    uint32_t analysed;     // entry points
    uint32_t files;        // input files that had any
    uint32_t permutations; // combinations of an input and its options

    // What any command has to say
    lw_errors failures;
    lw_remarks skipped, assumptions;
    lw_kernels kernels;
    lw_stats_list stats; // what `diff` compares, for each entry point

    // The findings of `check`
    lw_severity level;      // the least severity that is shown
    lw_findings findings;   // the findings that are shown, sorted by place
    bool prints_every_note; // the text does not stop printing notes after its first screens
    /// The findings that are counted but not shown. Those in a baseline are kept whole, and the
    /// others keep only their rule, severity and place.
    lw_findings hidden_findings;
    uint32_t counts[LW_SEVERITY_ERROR + 1]; // new findings of each severity, shown or not
    uint32_t waived;                        // findings that a comment silences
    uint32_t accepted;                      // findings that a baseline has
    lw_verdict_counts verdicts;

    // Baselines
    lw_strings baselines;   // the real paths of the baselines that were applied or written
    uint32_t baseline_gone; // entries that this run looked for, and no longer found
    uint32_t baseline_kept; // entries that it did not find, but that other options or inputs had
    bool wrote_baseline;    // the baseline was rewritten, without the entries that are gone

    bool is_cost; // the result is that of `cost`, and each of `stats` has one

    // The result of `annotate`
    bool is_annotation;
    bool is_comparison; // there are two annotations, to show side by side
    lw_annotations annotations;

    // The result of `profile`
    lw_profiles launches;
    lw_program_run program;
    bool is_profile;
    const lw_tuning *tuning; // for `tune`, whose one launch is the original's; otherwise NULL

    // How to show it
    bool with_instructions;         // each line is followed by its instructions
    bool with_tape;                 // the issue tape is shown at length
    uint32_t lines_shown;           // how many of the worst lines; 0 for the default
    LW_VEC(lw_quoted_file) sources; // whole source files, only for an HTML page

    // The compilers
    uint32_t compiler_runs, cache_hits;
    const char *unwritable_cache; // the cache's folder if writing to it failed; otherwise NULL
};

/// LW_SEVERITY_DEFAULT if there is none of that name.
lw_severity lw_severity_named(const char *name);
void lw_verdict_counts_add(lw_verdict_counts *sum, const lw_verdict_counts *more);
/// Gives a place the lines, the columns and the excerpt of a span, unless that is empty.
void lw_underline(lw_arena *arena, lw_place *place, lw_span span);
lw_place lw_place_copy(lw_arena *arena, const lw_place *place);
lw_search lw_search_copy(lw_arena *arena, lw_search search);
const char *lw_search_key(lw_arena *arena, lw_search search);
lw_finding lw_finding_copy(lw_arena *arena, const lw_finding *finding);
/// The cause of a finding that one change at `place` would mend.
const char *lw_cause_at(lw_arena *arena, const char *rule, const lw_place *place);
/// The weight of a finding whose cost was not estimated. As a warning or an error it is a wrong
/// result, which outweighs any cost.
double lw_weight_without_estimate(lw_severity severity);
/// The weight for a share. It is never quite 0 or 1, since those stand for no estimate.
double lw_round_weight(double share);
/// The finding's weight in words, or NULL if it is no estimate.
const char *lw_describe_weight(lw_arena *arena, const lw_finding *finding);
/// The place of the hazard itself, even if the finding is shown at a call.
const lw_place *lw_finding_origin(const lw_finding *finding);
/// A string that is equal for two findings of one rule at one place.
const char *lw_finding_key(lw_arena *arena, const lw_finding *finding);
/// Whether `a` should be shown rather than `b`, when they have one key.
bool lw_finding_outranks(const lw_finding *a, const lw_finding *b);
/// The finding's message, costs and fixes, one to a line. With `evidence`, it has the steps too.
const char *lw_finding_in_full(lw_arena *arena, const lw_finding *finding, bool evidence);
/// The path relative to the repository's root, or the absolute path if it is outside.
const char *lw_repository_path(lw_arena *arena, const lw_report *report, const char *path);
void lw_findings_sort(lw_findings *findings);
/// `file:line:column`, as far as they are known.
const char *lw_place_text(lw_arena *arena, const lw_place *place);
/// `input` may be NULL, for a problem that is about no file.
lw_error lw_error_from(lw_arena *arena, const lw_problem *problem, const char *input);
lw_error lw_error_copy(lw_arena *arena, const lw_error *error);
/// Adds a copy. `file` may be NULL.
void lw_add_remark(lw_arena *arena, lw_remarks *remarks, const char *file, const char *message);

#endif
