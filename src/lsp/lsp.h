// The language server. See docs/team/editors.md.
#ifndef LW_LSP_LSP_H
#define LW_LSP_LSP_H

#include <lanewise/lanewise.h>
#include <stdio.h>

/// Serves until the client says `exit` or its input ends, and returns the exit status.
int lw_serve_editor(const lw_options *options, FILE *in, FILE *out);

#endif
