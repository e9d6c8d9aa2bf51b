// What a check found, as plain data that owes nothing to the analysis.
#ifndef LW_RESULT_RESULT_H
#define LW_RESULT_RESULT_H

#include "base/problem.h"
#include "result/stats.h"

/// Where something is. Without lines, `file` is the module and the rest tells findings apart.
typedef struct lw_place {
    const char *file;
    const char *canonical_path;                  // the same for every way of naming the file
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

/// One way in which an input was searched for findings.
typedef struct lw_search {
    const char *input;   // its identity
    const char *options; // all that decides what is found there, as text
} lw_search;

typedef LW_VEC(lw_search) lw_searches;

/// What a run searched for findings, and what it was told to ignore.
typedef struct lw_coverage_record {
    lw_searches searches;
    lw_strings rules_off;
    lw_strings excluded; // the identities of headers
} lw_coverage_record;

/// In a search's options, this comes before the name of the only entry point that was analysed.
#define LW_SEARCH_ENTRY "-E "
/// The options of a search that a baseline or saved result did not record. A search of the input
/// with its usual options repeats it.
#define LW_SEARCH_UNRECORDED "?"
/// The same for a finding in a header, which other inputs may have had too. Only a walk or a
/// database repeats it.
#define LW_SEARCH_UNRECORDED_INCLUDERS "??"

struct lw_finding {
    const char *rule;
    lw_severity severity;
    bool possible;         // it rests on a verdict of "possibly divergent"
    bool waived, accepted; // by a comment, and by a baseline
    bool only_counted;     // it was saved with no more than its key
    lw_place place;
    const char *message;
    const char *label; // beside the underlined expression
    const char *expression, *resource, *binding;
    uint32_t ways;
    LW_VEC(lw_evidence_step) evidence;
    lw_strings costs, help;

    lw_strings entries;    // some of the entry points that have it
    uint32_t permutations; // that have it
    uint32_t compiled;     // permutations that use its file
    const char *command;   // that reproduces it
    const char *input;     // the identity of the first input that has it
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
    uint32_t permutations;
};

/// Something to know about an input that is neither a finding nor a failure.
typedef struct lw_remark {
    const char *file, *message;
} lw_remark;

typedef LW_VEC(lw_finding) lw_findings;
typedef LW_VEC(lw_error) lw_errors;
typedef LW_VEC(lw_remark) lw_remarks;

/// How the conditions of branches and the run-time indices of buffers and descriptors were judged.
typedef struct lw_verdict_counts {
    uint64_t uniform, possible, divergent;
} lw_verdict_counts;

typedef struct lw_quoted_file {
    const char *file, *text;
} lw_quoted_file;

/// A file that some entry point was made of.
typedef struct lw_source_use {
    const char *canonical_path;
    uint32_t permutations;
    bool is_input; // rather than only included
} lw_source_use;

typedef LW_VEC(lw_source_use) lw_source_uses;

struct lw_report {
    lw_arena arena;
    const char *folder;      // that relative paths start from
    const char *repository;  // the same, unless CI names another
    lw_strings inputs;       // as they were given
    lw_strings dependencies; // the files that were read
    lw_source_uses uses;
    lw_coverage_record coverage;
    lw_findings
        hidden_findings;  // those that are only counted; but for the accepted, just their keys
    lw_strings baselines; // that were applied
    lw_stats_list stats;
    lw_findings findings; // sorted by place
    lw_errors failures;
    lw_remarks skipped, assumptions;
    lw_kernels kernels;
    bool is_annotation; // it is a report of `annotate`, with no findings
    bool with_instructions;
    bool is_comparison; // its two annotations
    lw_annotations annotations;
    bool is_profile; // it is a report of `profile`, with no findings
    bool with_tape;
    uint32_t lines_shown; // 0 for a few
    lw_profiles launches;
    lw_program_run program;
    LW_VEC(lw_quoted_file) sources; // only for a page
    uint32_t analysed, files, permutations;
    uint32_t counts[LW_SEVERITY_ERROR + 1]; // by severity, shown or not
    uint32_t waived, accepted;
    uint32_t baseline_gone; // of the baseline's findings in the inputs that were analysed
    bool wrote_baseline;    // which dropped those
    uint32_t
        baseline_kept; // entries of those inputs that were not found, but that other searches had
    lw_severity level;
    lw_verdict_counts verdicts;
    uint32_t compiler_runs, cache_hits;
    const char *unwritable_cache; // its folder, or NULL
};

/// LW_SEVERITY_DEFAULT if there is none of that name.
lw_severity lw_severity_named(const char *name);
void lw_verdict_counts_add(lw_verdict_counts *sum, const lw_verdict_counts *more);
lw_place lw_place_copy(lw_arena *arena, const lw_place *place);
lw_search lw_search_copy(lw_arena *arena, lw_search search);
const char *lw_search_key(lw_arena *arena, lw_search search);
lw_finding lw_finding_copy(lw_arena *arena, const lw_finding *finding);
/// The same for two findings when one rule has found them at one place.
const char *lw_finding_key(lw_arena *arena, const lw_finding *finding);
/// Whether `a` should be shown rather than `b`, when they have one key.
bool lw_finding_outranks(const lw_finding *a, const lw_finding *b);
/// Its message and then its costs and fixes, a line each. With `evidence`, its steps too.
const char *lw_finding_in_full(lw_arena *arena, const lw_finding *finding, bool evidence);
/// From the repository's root, or absolute if it is outside.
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
