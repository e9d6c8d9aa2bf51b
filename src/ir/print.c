// Writes the text form that docs/ir.md describes.

#include "ir/syntax.h"

#include <inttypes.h>
#include <string.h>

static void print_string(lw_text *out, const char *string)
{
    lw_text_char(out, '"');
    for (const char *c = string; *c; c++) {
        if ((uint8_t)*c < 0x20 || (uint8_t)*c >= 0x7f || *c == '"' || *c == '\\')
            lw_text_printf(out, "\\%02x", (uint8_t)*c);
        else
            lw_text_char(out, *c);
    }
    lw_text_char(out, '"');
}

static void print_attribute_list(lw_text *out, const lw_attribute *syntax, const void *record)
{
    for (const lw_attribute *a = syntax; a->key; a++) {
        const char *member = (const char *)record + a->offset;
        const char *string = NULL;
        uint32_t number = 0;
        if (a->kind == LW_ATTRIBUTE_STRING)
            memcpy(&string, member, sizeof string);
        else
            number = lw_attribute_get(a, record);

        if (string) {
            lw_text_printf(out, " %s=", a->key);
            print_string(out, string);
        } else if (a->kind == LW_ATTRIBUTE_FLAGS) {
            for (size_t bit = 0; bit < a->word_count; bit++)
                if (number >> bit & 1)
                    lw_text_printf(out, " %s", a->words[bit]);
        } else if (a->kind == LW_ATTRIBUTE_CHOICE && number) {
            lw_text_printf(out, " %s=%s", a->key, a->words[number]);
        } else if (number != (a->kind == LW_ATTRIBUTE_ID ? LW_NONE : 0)) {
            lw_text_printf(out, " %s=%u", a->key, number);
        }
    }
}

// Ends the line with the attributes of `record`.
static void print_attributes(lw_text *out, const lw_attribute *syntax, const void *record)
{
    print_attribute_list(out, syntax, record);
    lw_text_char(out, '\n');
}

static void print_operand(lw_text *out, const lw_module *module, lw_operand operand)
{
    if (operand.kind == LW_UNDEFINED) {
        lw_text_char(out, '_');
    } else if (operand.kind == LW_CONSTANT) {
        const lw_scalar *constant = &module->constants.items[operand.id];
        lw_text_printf(out, constant->bits > 0xffff ? "#0x%" PRIx64 ":%u" : "#%" PRIu64 ":%u",
                       constant->bits, constant->width);
    } else {
        lw_text_printf(out, "%c%u", LW_SIGILS[operand.kind], (uint32_t)operand.id);
    }
}

static void print_op(lw_text *out, const lw_module *module, const lw_function *function,
                     const lw_op *op)
{
    lw_text_put(out, "      ");
    for (uint32_t i = 0; i < op->result_count; i++) {
        lw_operand result = lw_op_results(module, op)[i];
        print_operand(out, module, result);
        if (result.kind == LW_TEMPORARY)
            lw_text_printf(out, ":%u", lw_operand_width(module, function, result));
        lw_text_put(out, i + 1 < op->result_count ? " " : " = ");
    }
    lw_text_put(out, lw_opcodes[op->opcode].text);
    for (uint32_t i = 0; i < op->source_count; i++) {
        lw_text_char(out, ' ');
        print_operand(out, module, lw_op_sources(module, op)[i]);
    }
    print_attribute_list(out, lw_op_syntax, op);
    print_attributes(out, lw_family_syntax[lw_op_family_of(op)], op);
}

static void print_insn(lw_text *out, const lw_module *module, const lw_function *function,
                       const lw_insn *insn)
{
    lw_text_put(out, "    insn");
    if (insn->guard.kind != LW_UNDEFINED) {
        lw_text_put(out, insn->guard_negated ? " unless " : " if ");
        print_operand(out, module, insn->guard);
    }
    print_attributes(out, lw_insn_syntax, insn);
    for (uint32_t i = 0; i < insn->op_count; i++)
        print_op(out, module, function, &module->ops.items[insn->first_op + i]);
}

static void print_function(lw_text *out, const lw_module *module, uint32_t id)
{
    const lw_function *function = &module->functions.items[id];
    lw_text_printf(out, "\nfunction &%u", id);
    print_attributes(out, lw_function_syntax, function);
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        const lw_temporary *parameter = &function->temporaries.items[i];
        lw_text_printf(out, "  parameter %%%u:%u", i, parameter->width);
        print_attributes(out, lw_scalar_syntax, &(lw_scalar){.name = parameter->name});
    }
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const lw_block *block = &function->blocks.items[b];
        lw_text_printf(out, "  block ^%u", b);
        print_attributes(out, lw_block_syntax, block);
        for (uint32_t i = 0; i < block->insn_count; i++)
            print_insn(out, module, function, &module->insns.items[block->first_insn + i]);
    }
}

void lw_module_print(const lw_module *module, lw_text *out)
{
    lw_text_printf(out, LW_IR_MAGIC " %d", LW_IR_VERSION);
    print_attributes(out, lw_module_syntax, module);
    for (uint32_t i = 0; i < module->files.count; i++) {
        lw_text_put(out, "file");
        print_attributes(out, lw_file_syntax, &module->files.items[i]);
    }
    for (uint32_t i = 0; i < module->call_sites.count; i++) {
        lw_text_put(out, "call_site");
        print_attributes(out, lw_location_syntax, &module->call_sites.items[i]);
    }
    for (uint32_t i = 0; i < module->specialised.count; i++) {
        const lw_scalar *scalar = &module->specialised.items[i];
        lw_text_printf(out, "specialised ?%u #%" PRIu64 ":%u", i, scalar->bits, scalar->width);
        print_attributes(out, lw_scalar_syntax, scalar);
    }
    for (uint32_t i = 0; i < module->registers.count; i++) {
        lw_text_printf(out, "register $%u:%u", i, module->registers.items[i].width);
        print_attributes(out, lw_scalar_syntax, &module->registers.items[i]);
    }
    for (uint32_t i = 0; i < module->objects.count; i++) {
        const lw_object *object = &module->objects.items[i];
        lw_text_printf(out, "object @%u", i);
        print_attributes(out, lw_object_syntax, object);
        for (uint32_t k = 0; k < object->fields.count; k++) {
            lw_text_put(out, "  field");
            print_attributes(out, lw_field_syntax, &object->fields.items[k]);
        }
    }
    for (uint32_t i = 0; i < module->entries.count; i++) {
        lw_text_put(out, "entry");
        print_attributes(out, lw_entry_syntax, &module->entries.items[i]);
    }
    for (uint32_t i = 0; i < module->functions.count; i++)
        print_function(out, module, i);
}
