// The `key=value` attributes of the text form, shared by the printer and the parser.
#ifndef LW_IR_SYNTAX_H
#define LW_IR_SYNTAX_H

#include "ir/ir.h"

#define LW_IR_HEADER "lanewise-ir 1"

/// What precedes an operand's id, indexed by lw_operand_kind. Constants are written as values.
#define LW_SIGILS "_#%$@?^&"

typedef enum lw_attribute_kind {
    LW_ATTRIBUTE_NUMBER, // left out when 0
    LW_ATTRIBUTE_ID,     // left out when LW_NONE
    LW_ATTRIBUTE_STRING, // left out when NULL
    LW_ATTRIBUTE_CHOICE, // one of `words`, left out when it is the first
    LW_ATTRIBUTE_FLAGS,  // any of `words`, each standing alone for one bit
} lw_attribute_kind;

/// A list of these ends with a NULL key.
typedef struct lw_attribute {
    const char *key;
    lw_attribute_kind kind;
    size_t offset;
    const char *const *words;
    size_t word_count;
} lw_attribute;

extern const lw_attribute lw_module_syntax[], lw_file_syntax[], lw_location_syntax[],
    lw_scalar_syntax[], lw_object_syntax[], lw_field_syntax[], lw_entry_syntax[],
    lw_function_syntax[], lw_block_syntax[], lw_insn_syntax[], lw_op_syntax[];

#endif
