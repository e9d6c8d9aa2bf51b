// The `key=value` attributes of the IR's text form, shared by the printer and the parser.
#ifndef LW_IR_SYNTAX_H
#define LW_IR_SYNTAX_H

#include "ir/ir.h"

/// The text starts with this word and the number of its version.
#define LW_IR_MAGIC "lanewise-ir"

enum {
    LW_IR_VERSION = 2
};

/// What precedes an operand's id, indexed by lw_operand_kind. Constants are written as values.
#define LW_SIGILS "_#%$@?^&"

typedef enum lw_attribute_kind {
    LW_ATTRIBUTE_NUMBER, // left out when 0
    LW_ATTRIBUTE_ID,     // left out when LW_NONE
    LW_ATTRIBUTE_STRING, // left out when NULL
    LW_ATTRIBUTE_CHOICE, // one of `words`, left out when it is the first
    LW_ATTRIBUTE_FLAGS,  // any of `words`, each standing alone for one bit
} lw_attribute_kind;

/// How one member of a record is written. A list of these ends with a NULL key.
typedef struct lw_attribute {
    const char *key;
    lw_attribute_kind kind;
    size_t offset, size; // the member's place in its record; a number has 1 or 4 bytes
    const char *const *words;
    size_t word_count;
} lw_attribute;

/// The value of an attribute that is not a string.
uint32_t lw_attribute_get(const lw_attribute *attribute, const void *record);
void lw_attribute_set(const lw_attribute *attribute, void *record, uint32_t value);

extern const lw_attribute lw_module_syntax[], lw_file_syntax[], lw_location_syntax[],
    lw_scalar_syntax[], lw_object_syntax[], lw_field_syntax[], lw_entry_syntax[],
    lw_function_syntax[], lw_block_syntax[], lw_insn_syntax[];

/// An operation has the attributes of lw_op_syntax, and after them those of its family.
extern const lw_attribute lw_op_syntax[];
extern const lw_attribute *const lw_family_syntax[LW_FAMILY_COUNT];

// version1.c

/// An operation as version 1 of the text gives it, with two numbers in place of its family's
/// attributes.
typedef struct lw_version1_op {
    lw_op op; // comes first, so that lw_op_syntax describes this record too
    uint32_t stride, count;
} lw_version1_op;

extern const lw_attribute lw_version1_op_syntax[];

lw_op lw_migrate_op(const lw_version1_op *old);
/// The module's flags, given those in its text.
uint32_t lw_migrate_module_flags(uint32_t flags);

#endif
