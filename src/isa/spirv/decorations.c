// Decorations. Each has a meaning here, is listed as changing no result, or is unknown.

#include "isa/spirv/reader.h"

// clang-format off
static const uint32_t harmless[] = {
    // Permissions and promises, which exact arithmetic and one coherent memory satisfy
    SpvDecorationRelaxedPrecision, SpvDecorationFPFastMathMode, SpvDecorationInvariant,
    SpvDecorationNoSignedWrap, SpvDecorationNoUnsignedWrap, SpvDecorationUniform,
    SpvDecorationRestrict, SpvDecorationAliased, SpvDecorationRestrictPointer,
    SpvDecorationAliasedPointer, SpvDecorationNonReadable,
    SpvDecorationAlignment, SpvDecorationMaxByteOffset, SpvDecorationConstant,
    // Layouts that are the default, or that Offset and the strides spell out
    SpvDecorationColMajor, SpvDecorationGLSLShared, SpvDecorationGLSLPacked,
    // Names and links for other tools
    SpvDecorationLinkageAttributes, SpvDecorationCounterBuffer, SpvDecorationUserSemantic,
    SpvDecorationUserTypeGOOGLE,
    // The interfaces of other stages than compute
    SpvDecorationNoPerspective, SpvDecorationPatch, SpvDecorationCentroid, SpvDecorationSample,
    SpvDecorationStream, SpvDecorationLocation, SpvDecorationComponent, SpvDecorationIndex,
    SpvDecorationXfbBuffer, SpvDecorationXfbStride, SpvDecorationInputAttachmentIndex,
    SpvDecorationExplicitInterpAMD, SpvDecorationOverrideCoverageNV, SpvDecorationPassthroughNV,
    SpvDecorationViewportRelativeNV, SpvDecorationSecondaryViewportRelativeNV,
    SpvDecorationPerViewNV, SpvDecorationPerTaskNV, SpvDecorationHitObjectShaderRecordBufferNV,
};
// clang-format on

static void note_other(spv_reader *r, spv_annotations *notes, uint32_t decoration)
{
    for (size_t i = 0; i < LW_COUNT(harmless); i++)
        if (harmless[i] == decoration)
            return;
    notes->unknown_decoration = decoration;
    spv_refuse_to_run(r, "decoration %u", decoration);
}

void spv_read_decoration(spv_reader *r, spv_annotations *notes)
{
    uint32_t decoration = spv_word(r);
    // clang-format off
    switch (decoration) {
    case SpvDecorationBlock:           notes->flags |= SPV_BLOCK; break;
    case SpvDecorationBufferBlock:     notes->flags |= SPV_BUFFER_BLOCK; break;
    case SpvDecorationNonWritable:     notes->flags |= SPV_NON_WRITABLE; break;
    case SpvDecorationNonUniform:      notes->flags |= SPV_NON_UNIFORM; break;
    case SpvDecorationRowMajor:        notes->flags |= SPV_ROW_MAJOR; break;
    case SpvDecorationVolatile:        notes->flags |= SPV_VOLATILE; break;
    case SpvDecorationCoherent:        notes->flags |= SPV_COHERENT; break;
    case SpvDecorationNoContraction:   notes->flags |= SPV_NO_CONTRACTION; break;
    case SpvDecorationFlat:
    case SpvDecorationPerVertexKHR:
    case SpvDecorationPerPrimitiveEXT: notes->flags |= SPV_FLAT; break;
    case SpvDecorationBuiltIn:         notes->builtin = spv_word(r); break;
    case SpvDecorationDescriptorSet:   notes->set = spv_word(r); break;
    case SpvDecorationBinding:         notes->binding = spv_word(r); break;
    case SpvDecorationOffset:          notes->offset = spv_word(r); break;
    case SpvDecorationArrayStride:     notes->array_stride = spv_word(r); break;
    case SpvDecorationMatrixStride:    notes->matrix_stride = spv_word(r); break;
    case SpvDecorationSpecId:          notes->spec_id = spv_word(r); break;
    case SpvDecorationFPRoundingMode:  notes->rounding = spv_word(r); break;
    default:                           note_other(r, notes, decoration); break;
    }
    // clang-format on
}
