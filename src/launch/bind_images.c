// Makes a shader's images and samplers.

#include "launch/binder.h"

#include <inttypes.h>
#include <string.h>

static bool set_sampler_mode(lw_binder *b, const char *word, lw_image *image)
{
    static const char *const wraps[LW_WRAP_MODES] = {[LW_CLAMP] = "clamp",
                                                     [LW_REPEAT] = "repeat",
                                                     [LW_MIRROR] = "mirror",
                                                     [LW_BORDER] = "border"};
    if (lw_equal_any_case(word, "linear") || lw_equal_any_case(word, "nearest")) {
        image->nearest = lw_equal_any_case(word, "nearest");
        return true;
    }
    for (uint32_t wrap = 0; wrap < LW_WRAP_MODES; wrap++) {
        if (lw_equal_any_case(word, wraps[wrap])) {
            image->wrap = wrap;
            return true;
        }
    }
    lw_strings modes = lw_split_command(b->arena, "clamp repeat mirror border linear nearest");
    return LW_FAIL(b->problem, LW_BAD_USAGE, "--sampler cannot be `%s`%s", word,
                   lw_suggest(b->arena, word, modes.items, modes.count));
}

// Applies each --sampler option that has one of `names`, and sets `*is_set` if there is any.
static bool set_sampler(lw_binder *b, const lw_strings *names, lw_image *image, bool *is_set)
{
    const char *name = NULL, *text = NULL;
    for (uint32_t i = 0; i < b->launch->samplers.count; i++) {
        if (!lw_split_setting(b, "--sampler", b->launch->samplers.items[i], &name, &text))
            return false;
        for (; lw_strings_contain(names, name) && *text;
             text += strcspn(text, ","), text += *text == ',') {
            if (!set_sampler_mode(b, lw_strndup(b->arena, text, strcspn(text, ",")), image))
                return false;
            *is_set = true;
            LW_PUSH(b->arena, b->samplers_set, name);
        }
    }
    return true;
}

static uint32_t count_channels(lw_texel_format format)
{
    uint32_t count = 0;
    while (count < 4 && (format.bits[count] || format.kind == LW_TEXEL_UNKNOWN))
        count++;
    return count;
}

// Sets an image's size. The axes of its array are depth or layers, height and width, as far as the
// image has them, and then an optional axis of channels.
static bool shape_image(lw_binder *b, const lw_object *object, const char *label,
                        lw_buffer_contents *contents, lw_image *image)
{
    static const char *const example_sizes[] = {"", "640,", "480,640,", "8,480,640,"};
    const lw_dispatch *d = &b->dispatch;
    uint32_t axes = LW_MIN(object->dimensions, 3);
    if (!contents->shape.rank) {
        contents->shape.rank = axes + 1;
        contents->shape.extents[axes] = count_channels(object->format);
        lw_text size = {.arena = b->arena};
        for (uint32_t axis = 0; axis < axes; axis++) {
            contents->shape.extents[axes - 1 - axis] = (uint64_t)d->grid[axis] * d->block[axis];
            lw_text_printf(&size, "%s%" PRIu64, axis ? " x " : "",
                           contents->shape.extents[axes - 1 - axis]);
        }
        lw_assume(b,
                  "the image %s is the size of the dispatch, %s, with %u channel%s; give the real "
                  "image with --arg NAME=@FILE.npy",
                  label, lw_text_string(&size), count_channels(object->format),
                  lw_plural(count_channels(object->format)));
    }
    const lw_shape *shape = &contents->shape;
    *image =
        (lw_image){.size = {1, 1, 1},
                   .channels = shape->rank > axes ? (uint32_t)LW_MIN(shape->extents[axes], 5) : 1,
                   .element = contents->fill.element,
                   .made_up = contents->made_up};
    for (uint32_t axis = 0; axis < axes && shape->rank >= axes; axis++)
        image->size[axis] = (uint32_t)LW_MIN(shape->extents[axes - 1 - axis], INT32_MAX);
    if (shape->rank - axes > 1 || image->channels > 4 || !lw_shape_count(shape))
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "%s is an image of %u dimension%s, so its shape should be like f32[%s4], "
                       "with up to 4 channels last",
                       label, axes, lw_plural(axes), example_sizes[axes]);
    return true;
}

// Integers of 8 or 16 bits in an image of floats stand for the range from 0, or -1, to 1.
static bool fit_normalised(lw_binder *b, const lw_object *object, lw_texel_format format,
                           const char *label, lw_element has)
{
    bool keeps_writes = has.bytes * 8 >= format.bits[0] && format.kind != LW_TEXEL_FLOAT;
    if (format.kind == (has.kind == 'u' ? LW_TEXEL_SNORM : LW_TEXEL_UNORM) ||
        (!keeps_writes && !(object->flags & LW_READ_ONLY)))
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "%s has a format whose values do not fit in normalised %s; give it floats",
                       label, lw_element_name(b->arena, has));
    return true;
}

// An image may be given in a narrower type than the shader computes in, which is then its format.
static bool fit_texels(lw_binder *b, const lw_object *object, const char *label,
                       lw_buffer_contents *contents)
{
    lw_element has = contents->fill.element, wanted = lw_element_in(object->contents.types);
    // HLSL declares no formats, so those in its modules are only a compiler's guesses.
    lw_texel_format format =
        b->unit->module->flags & LW_REGISTER_BINDINGS ? (lw_texel_format){0} : object->format;
    if (lw_element_is_real(has) && !object->reals)
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "%s is an image of integers, so it cannot hold floats", label);
    if (!lw_element_is_real(has) && object->reals) {
        if (has.bytes <= 2)
            return fit_normalised(b, object, format, label, has);
        if (contents->data)
            return LW_FAIL(b->problem, LW_BAD_USAGE,
                           "%s is an image of floats, and its file holds %s; give it floats, or "
                           "integers of 8 or 16 bits to be normalised",
                           label, lw_element_name(b->arena, has));
    }
    bool is_format =
        has.kind == wanted.kind && has.bytes <= wanted.bytes && has.bytes * 8 >= format.bits[0];
    return is_format || lw_convert_buffer(b, label, wanted, contents);
}

uint32_t lw_bind_image(lw_binder *b, const lw_shader_resource *r)
{
    const lw_object *object = &b->unit->module->objects.items[r->object];
    lw_buffer_contents contents = r->contents;
    lw_image image = {0};
    bool is_sampler = object->flags & LW_SAMPLER, set = false;
    if (!is_sampler && ((r->text && !lw_parse_buffer(b, r->label, r->text, &contents)) ||
                        !fit_texels(b, object, r->label, &contents) ||
                        !shape_image(b, object, r->label, &contents, &image)))
        return LW_NONE;
    uint32_t id = is_sampler ? lw_add_bytes(b, r->label, (lw_bytes){0}, 0, LW_SPACE_DESCRIPTOR)
                             : lw_add_buffer(b, r->label, &contents, LW_SPACE_DESCRIPTOR);
    if (id == LW_NONE || !set_sampler(b, &r->names, &image, &set))
        return LW_NONE;
    if (!set && object->flags & (LW_SAMPLER | LW_COMBINED))
        lw_assume(b,
                  "%s filters linearly and clamps, with one mip level; choose other modes with "
                  "--sampler NAME=nearest,repeat",
                  r->label);
    b->dispatch.allocations.items[id].image = image;
    return id;
}
