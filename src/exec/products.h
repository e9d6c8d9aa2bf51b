// What the matrix products share: `wgmma`, `tcgen05.mma`, and the sparse and scaled forms of `mma`.
//
// Each reads its matrices as floats, multiplies a strip of 16 rows of A by all of B, and adds that
// to its sums. A line is a row of A or a column of B.
#ifndef LW_EXEC_PRODUCTS_H
#define LW_EXEC_PRODUCTS_H

#include "exec/async.h"
#include "gpu/tensor_map.h"

enum {
    LW_STRIP_ROWS = 16,      // the rows of A that one call of `multiply_strip` takes
    LW_WIDEST_PRODUCT = 256, // columns of B
    LW_DEEPEST_PRODUCT = 128,
    LW_LINE_OF_A_BYTES =
        32, // in an asynchronous product; with a sparse A, B's lines have twice as many
};

/// How elements of 4 or 6 bits lie in their bytes.
typedef enum lw_packing {
    LW_PACKED,
    LW_PADDED_CHUNKS, // each 16 bytes start with 16 packed elements
    LW_ONE_PER_BYTE,  // a 4-bit element is in bits 2 to 5
} lw_packing;

/// Lines of a matrix as floats.
typedef struct lw_matrix_lines {
    float *values;
    uint32_t count, depth; // the lines, and the elements in each
    size_t line_stride, depth_stride;
} lw_matrix_lines;

/// For each row of a sparse strip, four bits for each group of elements, which say what is stored.
typedef struct lw_sparsity {
    uint64_t rows[LW_STRIP_ROWS];
} lw_sparsity;

/// Element `index` of those that are packed from `bytes`, with whatever bits follow it in a byte.
static inline uint8_t lw_packed_element(const uint8_t *bytes, size_t index, uint32_t bits)
{
    size_t bit = index * bits;
    uint32_t above = bit % 8 + bits > 8 ? bytes[bit / 8 + 1] : 0;
    return (uint8_t)((bytes[bit / 8] | above << 8) >> bit % 8);
}

// product_lines.c

/// The table for lw_program.narrow_values.
const float *lw_narrow_values(lw_arena *arena);
/// Converts the elements in `from` to floats, in the same order, and fills `lines->values`.
void lw_widen_lines(const lw_worker *worker, lw_number_type type, lw_packing packing,
                    const uint8_t *from, const lw_matrix_lines *lines);
/// Puts the zeros back into a sparse strip, which doubles its depth. `bits` is an element's share
/// of a line.
void lw_expand_sparse(lw_matrix_lines *a, uint32_t bits, const lw_sparsity *sparsity);
/// Multiplies each of `count` equal parts of a line by one of the low bytes of `factors`.
void lw_scale_line(const lw_worker *worker, const lw_matrix_lines *lines, uint32_t line,
                   uint32_t factors, uint32_t count, bool are_e4m3);
/// Multiplies a strip by B. In `products`, the 16 elements of each column are adjacent.
void lw_multiply_lines(const lw_worker *worker, const lw_matrix_lines *a, const lw_matrix_lines *b,
                       bool negates, float *products);
/// Adds a product to a sum. A sum that is not an integer is first multiplied by `factor`.
uint32_t lw_add_to_sum(uint32_t sum, float factor, float product, lw_number_type type,
                       bool saturates);

// fragments.c

/// Reads 8 or 16 lines, as `lines` says, from registers.
void lw_read_fragments(lw_warp *warp, const lw_value *registers, lw_number_type type, uint32_t bits,
                       lw_matrix_lines *lines);
/// Expands a strip by the metadata in source `first`, and the selector in the next.
void lw_expand_by_register(const lw_issuer *by, uint32_t first, uint32_t bits, lw_matrix_lines *a);
/// Gives the step's results the products plus `sums`; or if that is NULL, the products alone.
void lw_add_to_registers(const lw_issuer *by, const float *products, const lw_value *sums);
/// Whether all the warp's lanes are at a product. If not, that is a fault.
bool lw_has_whole_warp(const lw_issuer *by);
lw_handler lw_run_byte_fragments;

// warp_products.c
lw_handler lw_run_typed_product;

// shared_matrices.c

/// How a product finds one of its matrices in shared memory.
typedef struct lw_shared_matrix {
    lw_region *region;
    uint32_t start, leading, stride; // the descriptor's fields, in bytes
    uint32_t swizzle_bytes;
    lw_swizzle swizzle;
    uint32_t tile_rows; // those in one repeat of the swizzle
    lw_number_type type;
    uint32_t depth, line_bytes; // of each line
    bool transposed; // the adjacent elements are those of adjacent lines, and not those along K
} lw_shared_matrix;

/// Fills in a matrix's layout and region from a descriptor of `wgmma`, or of `tcgen05`.
bool lw_read_descriptor(const lw_issuer *by, uint64_t descriptor, bool is_tcgen05, uint32_t rank,
                        lw_shared_matrix *matrix);
/// Where chunk `chunk`, of 16 bytes, of a line is, in a matrix that is not transposed.
uint32_t lw_chunk_address(const lw_shared_matrix *matrix, uint32_t line, uint32_t chunk);
/// Reads `lines->count` lines from `first`, and sets the depth and strides. False after a fault.
bool lw_read_lines(const lw_issuer *by, const lw_shared_matrix *matrix, uint32_t first,
                   lw_matrix_lines *lines);
/// Tells the observers that the part `share` of `shares` of some lines is being read.
void lw_report_lines(const lw_issuer *by, const lw_shared_matrix *matrix, uint32_t first,
                     uint32_t count, uint32_t share, uint32_t shares);

// warpgroup.c
enum {
    LW_GROUP_PRODUCT_SUMS = 7 // the first of the sources that hold them
};

lw_handler lw_run_group_product, lw_run_product_commit, lw_run_product_pause, lw_run_product_wait;

// tensor_products.c
lw_handler lw_run_tensor_product, lw_run_tensor_commit;

#endif
