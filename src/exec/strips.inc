// The inner loops of `wgmma` and `tcgen05.mma`, which multiply a strip of 16 rows of A by all of B.
//
// The product of any two elements that these take is exact as a float, so a processor that fuses
// the multiplication gives the same bits as one that does not.

typedef float f32x8 __attribute__((vector_size(32), aligned(1), may_alias));
typedef int32_t i32x8 __attribute__((vector_size(32), aligned(1), may_alias));
typedef uint32_t u32x8 __attribute__((vector_size(32), aligned(1), may_alias));
typedef uint16_t u16x8 __attribute__((vector_size(16), aligned(1), may_alias));

#ifdef __FMA__
#define MULTIPLY_ADD(vector, factor, sum) _mm256_fmadd_ps(vector, _mm256_set1_ps(factor), sum)
#else
#define MULTIPLY_ADD(vector, factor, sum) ((vector) * (factor) + (sum))
#endif

ALWAYS_INLINE void widen_eight_halves(const uint8_t *from, float *to)
{
#ifdef __F16C__
    *(f32x8 *)to = _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)from));
#else
    i32x8 half = __builtin_convertvector(*(const u16x8 *)from, i32x8), size = half & 0x7fff,
          is_subnormal = size < 0x400, is_special = size >= 0x7c00,
          normal = (size << 13) + (112 << 23) + (is_special & 112 << 23),
          subnormal = (i32x8)(__builtin_convertvector(size, f32x8) * 0x1p-24F);
    *(u32x8 *)to = (u32x8)((subnormal & is_subnormal) | (normal & ~is_subnormal)) |
                   (u32x8)(half & 0x8000) << 16;
#endif
}

static void widen_elements(lw_number_type type, const uint8_t *from, size_t bytes, float *to)
{
    for (size_t at = 0; type == LW_NUMBER_F16 && at < bytes; at += 16)
        widen_eight_halves(from + at, to + at / 2);
    for (size_t at = 0; type == LW_NUMBER_BF16 && at < bytes; at += 16)
        *(u32x8 *)(to + at / 2) = __builtin_convertvector(*(const u16x8 *)(from + at), u32x8) << 16;
    for (size_t at = 0; type == LW_NUMBER_TF32 && at < bytes; at += 32)
        *(u32x8 *)(to + at / 4) = *(const u32x8 *)(from + at) & 0xffffe000;
}

static void multiply_strip(const lw_strip_product *p)
{
    const f32x8 *a = (const f32x8 *)p->a;
    size_t across = p->column_stride, down = p->depth_stride;
    for (size_t column = 0; column < p->columns; column += 4) {
        f32x8 upper[4] = {0}, lower[4] = {0};
        const float *b = p->b + column * across;
        for (size_t k = 0; k < p->depth; k++, b += down) {
#pragma GCC unroll 4
            for (size_t i = 0; i < 4; i++) {
                upper[i] = MULTIPLY_ADD(a[2 * k], b[i * across], upper[i]);
                lower[i] = MULTIPLY_ADD(a[2 * k + 1], b[i * across], lower[i]);
            }
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++) {
            ((f32x8 *)p->products)[2 * (column + i)] = upper[i];
            ((f32x8 *)p->products)[2 * (column + i) + 1] = lower[i];
        }
    }
}

#ifdef __clang__
#define PICK_LANES(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define PICK_LANES(a, b, ...) __builtin_shuffle(a, b, (i32x8){__VA_ARGS__})
#endif

// Interleaves the lower or the upper halves of each four lanes, one lane or two at a time.
#define LOW_ONES(a, b) PICK_LANES(a, b, 0, 8, 1, 9, 4, 12, 5, 13)
#define HIGH_ONES(a, b) PICK_LANES(a, b, 2, 10, 3, 11, 6, 14, 7, 15)
#define LOW_TWOS(a, b) PICK_LANES(a, b, 0, 1, 8, 9, 4, 5, 12, 13)
#define HIGH_TWOS(a, b) PICK_LANES(a, b, 2, 3, 10, 11, 6, 7, 14, 15)
#define LOW_FOURS(a, b) PICK_LANES(a, b, 0, 1, 2, 3, 8, 9, 10, 11)
#define HIGH_FOURS(a, b) PICK_LANES(a, b, 4, 5, 6, 7, 12, 13, 14, 15)

// A register holds eight rows of every second column of eight, so it is a transpose of 4 by 8.
static void add_to_fragments(lw_warp *w, const float *products, const lw_value *sums,
                             const lw_value *results, uint32_t count)
{
    for (size_t r = 0; r < count; r++) {
        const f32x8 *column = (const f32x8 *)products + r / 4 * 16 + r % 2 * 2 + r / 2 % 2,
                    *sum = (const f32x8 *)lw_slot(w, sums ? sums[r].low : LW_SLOT_ZEROS);
        f32x8 low[] = {LOW_ONES(column[0], column[4]), LOW_ONES(column[8], column[12])},
              high[] = {HIGH_ONES(column[0], column[4]), HIGH_ONES(column[8], column[12])},
              rows[] = {LOW_TWOS(low[0], low[1]), HIGH_TWOS(low[0], low[1]),
                        LOW_TWOS(high[0], high[1]), HIGH_TWOS(high[0], high[1])},
              *to = (f32x8 *)lw_slot(w, results[r].low);
        to[0] = sum[0] + LOW_FOURS(rows[0], rows[1]);
        to[1] = sum[1] + LOW_FOURS(rows[2], rows[3]);
        to[2] = sum[2] + HIGH_FOURS(rows[0], rows[1]);
        to[3] = sum[3] + HIGH_FOURS(rows[2], rows[3]);
    }
}
