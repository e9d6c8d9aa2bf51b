// The tensor cores' products, with the fragments laid out as the PTX manual gives them for `mma`.
// This file is part of steps.inc.
//
// Lanes come in eight quads. A quad holds one row of A and of C, and one column of B; its lanes
// hold consecutive runs of it. Further registers hold the lower eight rows and the later runs. Sums
// are exact as far as a double allows and then rounded once, where the hardware truncates a few
// extra bits, so the last bit can differ.

enum {
    QUADS = LW_CHUNK_LANES / 4,
    MOST_ROWS = 16,
    MOST_DEPTH = 64,
};

typedef double doubles __attribute__((vector_size(sizeof(vector)), aligned(8), may_alias));

// `is_exact` says that the products need no rounding, so that it makes no difference to fuse them.
ALWAYS_INLINE doubles add_product(doubles sum, double a, doubles b, bool is_exact)
{
#ifdef SIMD
    (void)is_exact;
    return SIMD(fmadd_pd)(SIMD(set1_pd)(a), b, sum);
#else
    if (is_exact)
        return sum + a * b;
    return (doubles){fma(a, b[0], sum[0]), fma(a, b[1], sum[1])};
#endif
}

// Eight rows of sums stay in registers. A's element (row, k) is at row * row_step + k * k_step.
ALWAYS_INLINE void multiply_strided(lw_tile_product p, size_t row_step, size_t k_step,
                                    bool is_exact)
{
    for (size_t row = 0; row < p.rows; row += 8) {
        for (size_t column = 0; column < p.columns; column += VECTOR_LANES / 2) {
            double *corner = p.sums + row * p.columns + column;
            doubles sums[8];
            UNROLLED for (size_t i = 0; i < 8; i++) sums[i] = *(doubles *)(corner + i * p.columns);
            for (size_t k = 0; k < p.depth; k++) {
                doubles b = *(const doubles *)(p.b + k * p.columns + column);
                UNROLLED for (size_t i = 0; i < 8; i++) sums[i] =
                    add_product(sums[i], p.a[(row + i) * row_step + k * k_step], b, is_exact);
            }
            UNROLLED for (size_t i = 0; i < 8; i++) * (doubles *)(corner + i * p.columns) = sums[i];
        }
    }
}

static void multiply_tiles(const lw_tile_product *product)
{
    multiply_strided(*product, product->depth, 1, true);
}

ALWAYS_INLINE uint32_t element_bits(lw_method method)
{
    switch (method) {
    case LW_METHOD_PRODUCT_F64:
        return 64;
    case LW_METHOD_PRODUCT_TF32:
        return 32;
    case LW_METHOD_PRODUCT_F16:
    case LW_METHOD_PRODUCT_BF16:
        return 16;
    default:
        return method == LW_METHOD_PRODUCT_I4 ? 4 : 8;
    }
}

// Element `index` of each lane's word. For 8-bit floats, `is_signed` stands for E5M2.
ALWAYS_INLINE void unpack_element(double *restrict out, const uint32_t *words, uint32_t index,
                                  lw_method method, bool is_signed)
{
    uint32_t bits = element_bits(method), sign = (uint32_t)is_signed << (bits - 1),
             own[LW_CHUNK_LANES];
    EACH (lane)
        own[lane] = words[lane] >> index * bits & (uint32_t)lw_low_bits(bits);
    if (lw_method_is_integer_product(method)) {
        EACH (lane)
            out[lane] = (int32_t)((own[lane] ^ sign) - sign);
        return;
    }
    if (method == LW_METHOD_PRODUCT_F16)
        widen_halves(own);
    EACH (lane) {
        if (method == LW_METHOD_PRODUCT_F8)
            out[lane] = lw_small_value(own[lane], is_signed ? LW_E5M2 : LW_E4M3);
        else if (method == LW_METHOD_PRODUCT_TF32)
            out[lane] = lw_single(own[lane] & 0xffffe000);
        else
            out[lane] = lw_single(own[lane] << (method == LW_METHOD_PRODUCT_BF16 ? 16 : 0));
    }
}

// Unpacks eight rows of A, or the columns of B, to out[k][row]. Their words are in every
// `stride`th register, or pair of registers.
ALWAYS_INLINE void unpack_fragments(double (*restrict out)[QUADS], lw_warp *w,
                                    const lw_value *registers, size_t stride, uint32_t depth,
                                    lw_method method, bool is_signed)
{
    uint32_t bits = element_bits(method), run = LW_MAX(32 / bits, 1), pair = bits == 64,
             by_column[LW_CHUNK_LANES];
    EACH (lane)
        by_column[lane] = (uint32_t)(lane % QUADS * 4 + lane / QUADS);
    for (uint32_t k = 0; k < depth; k += 4 * run, registers += stride << pair) {
        uint32_t low[LW_CHUNK_LANES], high[LW_CHUNK_LANES];
        permute_lanes(low, lw_slot(w, registers[0].low), by_column);
        permute_lanes(high, lw_slot(w, registers[pair].low), by_column);
        UNROLLED for (uint32_t i = 0; i < run; i++)
        {
            double values[LW_CHUNK_LANES];
            if (pair)
                EACH (lane)
                    values[lane] = lw_double(low[lane] | (uint64_t)high[lane] << 32);
            else
                unpack_element(values, low, i, method, is_signed);
            UNROLLED for (size_t place = 0; place < 4; place++) for (size_t row = 0; row < QUADS;
                                                                     row++)
                out[k + place * run + i][row] = values[place * QUADS + row];
        }
    }
}

// Each lane has two neighbouring sums of eight rows, in `words` registers.
ALWAYS_INLINE void unpack_sums(double *restrict sums, lw_warp *w, const lw_value *registers,
                               uint32_t words, bool is_integer)
{
    double columns[2][LW_CHUNK_LANES];
    UNROLLED for (uint32_t i = 0; i < 2; i++)
    {
        const uint32_t *low = lw_slot(w, registers[i * words / 2].low);
        if (words == 1)
            unpack_element(columns[i], low, i, LW_METHOD_PRODUCT_F16, false);
        else if (words == 2)
            EACH (lane)
                columns[i][lane] = is_integer ? (double)(int32_t)low[lane] : lw_single(low[lane]);
        else
            EACH (lane)
                columns[i][lane] = lw_double(
                    low[lane] | (uint64_t)lw_slot(w, registers[2 * i + 1].low)[lane] << 32);
    }
    EACH (lane) {
        sums[2 * (size_t)lane] = columns[0][lane];
        sums[2 * (size_t)lane + 1] = columns[1][lane];
    }
}

// A sum of integer products is a whole number far below 2^51, so adding 1.5 * 2^52 leaves it in the
// low bits of the double.
ALWAYS_INLINE uint32_t integer_sum(double sum, bool saturates)
{
    double kept = saturates ? LW_MIN(LW_MAX(sum, INT32_MIN), INT32_MAX) : sum;
    return (uint32_t)lw_double_bits(kept + 0x1.8p52);
}

ALWAYS_INLINE void pack_sums(const double *sums, lw_warp *w, const lw_value *registers,
                             uint32_t words, bool is_integer, bool saturates)
{
    uint32_t out[4][LW_CHUNK_LANES];
    EACH (lane) {
        UNROLLED for (size_t i = 0; i < 2; i++)
        {
            double sum = sums[2 * (size_t)lane + i];
            if (words == 4) {
                out[2 * i][lane] = (uint32_t)lw_double_bits(sum);
                out[2 * i + 1][lane] = (uint32_t)(lw_double_bits(sum) >> 32);
            } else if (words == 2) {
                out[i][lane] =
                    is_integer ? integer_sum(sum, saturates) : lw_single_bits((float)sum);
            } else {
                out[0][lane] = i ? out[0][lane] | lw_nearest_half(sum) << 16 : lw_nearest_half(sum);
            }
        }
    }
    UNROLLED for (uint32_t i = 0; i < words; i++)
        write_masked(w, registers[i].low, out[i], LW_SLOT_LANES);
}

// `sum_words` is the registers that hold a lane's two sums of one row.
ALWAYS_INLINE const lw_exec_step *multiply_fragments(const lw_exec_step *s, lw_warp *w,
                                                     lw_method method, uint32_t sum_words)
{
    const lw_op *op = s->decoded->op;
    uint32_t bits = element_bits(method), depth = op->matrix.k, halves = op->matrix.m / QUADS,
             b_words = depth * bits / 128;
    if ((op->matrix.m != QUADS && op->matrix.m != MOST_ROWS) || depth > MOST_DEPTH ||
        depth * bits % 128 || depth % 4 || op->result_count != halves * sum_words ||
        (halves + 1) * b_words + op->result_count != op->source_count)
        return lw_stop(w, s->insn, lw_first_lane(w->lanes), LW_UNSUPPORTED,
                       "`profile` does not cover this shape of matrix product");
    if (w->lanes != UINT32_MAX)
        return lw_stop(w, s->insn, lw_first_lane(w->lanes), LW_BAD_INPUT,
                       "a matrix product needs all 32 lanes of the warp, and only %d are here",
                       __builtin_popcountll(w->lanes));
    if (s->skips_values)
        return s + 1;
    const lw_value *a_registers = s->decoded->sources,
                   *b_registers = a_registers + (size_t)halves * b_words,
                   *c_registers = b_registers + b_words;
    bool is_integer = lw_method_is_integer_product(method);
    _Alignas(64) double a[MOST_ROWS / QUADS][MOST_DEPTH][QUADS], b[MOST_DEPTH][QUADS],
        sums[MOST_ROWS / QUADS][QUADS * QUADS];
    unpack_fragments(b, w, b_registers, 1, depth, method, op->flags & (LW_SIGNED_B | LW_E5M2_B));
    for (size_t half = 0; half < halves; half++) {
        unpack_fragments(a[half], w, a_registers + (half << (bits == 64)), halves, depth, method,
                         op->flags & (LW_SIGNED_A | LW_E5M2_A));
        unpack_sums(sums[half], w, c_registers + half * sum_words, sum_words, is_integer);
    }
    for (size_t half = 0; half < halves; half++)
        multiply_strided((lw_tile_product){QUADS, QUADS, depth, *a[half], *b, sums[half]}, 1, QUADS,
                         bits < 64);
    for (size_t half = 0; half < halves; half++)
        pack_sums(sums[half], w, s->decoded->results + half * sum_words, sum_words, is_integer,
                  op->flags & LW_SATURATES);
    return s + 1;
}

// Each case is compiled for its own types.
static const lw_exec_step *run_product(const lw_exec_step *s, lw_warp *w)
{
    const lw_op *op = s->decoded->op;
    bool sums_halves = op->result_count == op->matrix.m / QUADS;
    switch (op->method) {
    case LW_METHOD_PRODUCT_F64:
        return multiply_fragments(s, w, LW_METHOD_PRODUCT_F64, 4);
    case LW_METHOD_PRODUCT_TF32:
        return multiply_fragments(s, w, LW_METHOD_PRODUCT_TF32, 2);
    case LW_METHOD_PRODUCT_BF16:
        return multiply_fragments(s, w, LW_METHOD_PRODUCT_BF16, 2);
    case LW_METHOD_PRODUCT_F16:
        return sums_halves ? multiply_fragments(s, w, LW_METHOD_PRODUCT_F16, 1)
                           : multiply_fragments(s, w, LW_METHOD_PRODUCT_F16, 2);
    case LW_METHOD_PRODUCT_F8:
        return sums_halves ? multiply_fragments(s, w, LW_METHOD_PRODUCT_F8, 1)
                           : multiply_fragments(s, w, LW_METHOD_PRODUCT_F8, 2);
    case LW_METHOD_PRODUCT_I4:
        return multiply_fragments(s, w, LW_METHOD_PRODUCT_I4, 2);
    default:
        return multiply_fragments(s, w, LW_METHOD_PRODUCT_I8, 2);
    }
}

// The words of an 8 by 8 matrix of 16-bit elements, row by row, become those of its transpose.
ALWAYS_INLINE void transpose_matrix(uint32_t *words)
{
    uint32_t upper[LW_CHUNK_LANES], lower[LW_CHUNK_LANES], from[LW_CHUNK_LANES];
    EACH (lane)
        from[lane] = (uint32_t)(lane % 4 * 8 + lane / 8);
    permute_lanes(upper, words, from);
    EACH (lane)
        from[lane] += 4;
    permute_lanes(lower, words, from);
    EACH (lane) {
        uint32_t shift = (uint32_t)lane / 4 % 2 * 16;
        words[lane] = (upper[lane] >> shift & 0xffff) | lower[lane] >> shift << 16;
    }
}

// Matrix m has its rows in lanes 8m to 8m + 7, four words each, and its fragments in register m.
static const lw_exec_step *run_fragments(const lw_exec_step *s, lw_warp *w)
{
    const lw_decoded_op *decoded = s->decoded;
    const lw_op *op = decoded->op;
    bool to_rows = op->method == LW_METHOD_TO_ROWS;
    uint32_t count = LW_MIN(to_rows ? op->source_count : op->result_count, 4);
    _Alignas(64) uint32_t matrices[4][LW_CHUNK_LANES], *all = (uint32_t *)matrices;
    const uint32_t *in[4];
    for (size_t i = 0; i < 4; i++)
        in[i] = lw_slot(w, decoded->sources[i].low);
    if (op->method == LW_METHOD_TO_FRAGMENTS)
        EACH (row)
            UNROLLED for (size_t i = 0; i < 4; i++) all[4 * (size_t)row + i] = in[i][row];
    else
        for (size_t m = 0; m < 4; m++)
            memcpy(matrices[m], in[m], LW_CHUNK_BYTES);
    for (size_t m = 0; m < count; m++) {
        if (op->flags & LW_TRANSPOSED || op->method == LW_METHOD_TRANSPOSE)
            transpose_matrix(matrices[m]);
        if (!to_rows)
            write_masked(w, decoded->results[m].low, matrices[m], LW_SLOT_LANES);
    }
    for (size_t i = 0; to_rows && i < 4; i++)
        EACH (row)
            lw_slot(w, decoded->results[i].low)[row] = all[4 * (size_t)row + i];
    return s + 1;
}
