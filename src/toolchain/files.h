// The source files of one run, each read and tokenised once however many shaders include it.
#ifndef LW_TOOLCHAIN_FILES_H
#define LW_TOOLCHAIN_FILES_H

#include "base/path.h"
#include "source/source.h"
#include "source/waivers.h"
#include "toolchain/cache.h"
#include "toolchain/tree.h"

typedef enum lw_reference_kind {
    LW_INCLUDE,
    LW_IMPORT,           // Slang's `import` and `__include`
    LW_COMPUTED_INCLUDE, // named by a macro
    LW_PATH_MACRO,       // the string in `#define NAME "string"`, which a computed include may use
    LW_HAS_INCLUDE,      // the path in __has_include
    LW_LINE,             // #line, which would move findings to another file
    LW_MARK,             // NonUniformResourceIndex
    LW_COUNTER,          // IncrementCounter or DecrementCounter
    LW_VERSION,          // GLSL's #version
    LW_PRAGMA_ONCE,
} lw_reference_kind;

/// A run of tokens that may have to be rewritten in the compiler's copy of the file.
typedef struct lw_reference {
    lw_reference_kind kind;
    uint32_t first, last;
    const char *path;        // as written, or NULL
    const char *macro;       // the macro that is defined or included, or NULL
    bool angled;             // the path is in angle brackets
    bool is_engine_spelling; // such as `#import`, which only an engine's own loader knows
    bool optional;           // the include stands for nothing if there is no such file
    bool conditional;        // it is inside an `#if`, other than the file's include guard
} lw_reference;

typedef struct lw_files lw_files;

typedef struct lw_source_file {
    const lw_files *owner;
    const char *real_path;
    const lw_source *source;
    LW_VEC(lw_reference) references;
    lw_waivers waivers;
    const char *guard; // the macro of its include guard, or NULL
    bool once;         // #pragma once
    bool converted;    // decoding changed it, so its text differs from the bytes on disk
    bool quotable;     // reports may show its text
    bool is_stand_in;  // it is lanewise's own, in place of an engine's header that is not on disk
    bool ends_in_comment;
    bool looks_like_glsl, has_main, mentions_vulkan;
} lw_source_file;

lw_files *lw_files_new(void);
/// Files that may have other overlays than `parent`'s, and that share its tree and what it may
/// quote. Free them before it.
lw_files *lw_files_fork(const lw_files *parent);
void lw_files_free(lw_files *files);
/// Lets reports show the text of a file, or of every file in a folder. Call it before they are
/// opened.
void lw_files_allow_quoting(lw_files *files, const char *path);
/// Whether the file exists and reports may not show its text.
bool lw_files_is_private(const lw_files *files, lw_arena *scratch, const char *path);
lw_source_tree *lw_files_tree(const lw_files *files);
/// Safe from several threads. The file lives as long as `files`. NULL on failure.
const lw_source_file *lw_files_open(lw_files *files, lw_arena *scratch, const char *path,
                                    lw_problem *problem);

/// Makes a real path open as this text, such as an editor's unsaved buffer. Call it before any
/// other thread uses `files`.
void lw_files_overlay(lw_files *files, lw_arena *scratch, const char *path, lw_bytes text);
/// Whether any overlay differs from its file on disk.
bool lw_files_have_overlays(const lw_files *files);
/// A hash of those overlays.
lw_key lw_files_overlay_key(const lw_files *files);

/// Returns a path that opens as this text, which stands in for the header `name`. Safe from several
/// threads.
const char *lw_files_stand_in(lw_files *files, lw_arena *scratch, const char *name, lw_bytes text);

/// Makes LW_STANDARD_INPUT open as these bytes, if they are text.
void lw_files_pipe(lw_files *files, lw_arena *scratch, lw_bytes bytes);

#endif
