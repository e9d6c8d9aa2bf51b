// Launches FlashAttention-3's forward kernel once, for bench/hopper.py: attention BATCH LENGTH HEADS [check]
// Macros choose the kernel: HD is the size of a head, and CAUSAL is 0 or 1. Like the measured ones, it has no clusters.
#define CUTE_SM90_EXTENDED_MMA_SHAPES_ENABLED // as in its own build; without this, one product becomes eleven
#include "flash_fwd_launch_template.h"

#include <cmath>
#include <cstdio>
#include <vector>

using half_t = cutlass::half_t;

// Only sequences of unequal length need this.
void prepare_varlen_num_blocks(Flash_fwd_params &, cudaStream_t, bool, int, int, bool)
{
}

static void *allocate(size_t bytes)
{
    void *memory;
    cudaMalloc(&memory, bytes);
    cudaMemset(memory, 0, bytes);
    return memory;
}

static std::vector<float> fill(void *device, size_t count)
{
    std::vector<half_t> values(count);
    for (half_t &value : values)
        value = half_t(rand() / (float)RAND_MAX * 4 - 2);
    cudaMemcpy(device, values.data(), count * sizeof(half_t), cudaMemcpyDefault);
    return {values.begin(), values.end()};
}

static bool is_right(const Flash_fwd_params &p, const std::vector<float> (&inputs)[3])
{
    const auto &[q, k, v] = inputs;
    std::vector<half_t> out(q.size());
    cudaMemcpy(out.data(), p.o_ptr, out.size() * sizeof(half_t), cudaMemcpyDefault);
    bool good = true;
    for (size_t row = 0; row < q.size(); row += HD) {
        int position = row / p.q_row_stride % p.seqlen_q;
        double total = 0, sums[HD] = {};
        for (int j = 0; j < (CAUSAL ? position + 1 : p.seqlen_k); j++) {
            size_t key = row + (j - position) * p.k_row_stride;
            double score = 0;
            for (int x = 0; x < HD; x++)
                score += q[row + x] * k[key + x];
            double weight = exp(score * p.scale_softmax);
            total += weight;
            for (int x = 0; x < HD; x++)
                sums[x] += weight * v[key + x];
        }
        for (int x = 0; x < HD; x++)
            good &= fabs(sums[x] / total - (float)out[row + x]) < 5e-3;
    }
    return good;
}

int main(int count, char **words)
{
    Flash_fwd_params p{};
    p.b = p.b_k = atoi(words[1]);
    p.seqlen_q = p.seqlen_k = p.seqlen_q_rounded = p.seqlen_k_rounded = atoi(words[2]);
    p.h = p.h_k = atoi(words[3]);
    p.d = p.dv = p.d_rounded = p.dv_rounded = p.q_head_stride = p.k_head_stride = p.v_head_stride = p.o_head_stride = HD;
    p.q_row_stride = p.k_row_stride = p.v_row_stride = p.o_row_stride = p.h * HD;
    p.q_batch_stride = p.k_batch_stride = p.v_batch_stride = p.o_batch_stride = p.seqlen_q * p.q_row_stride;
    size_t elements = p.b * p.q_batch_stride;
    for (auto tensor : {&p.q_ptr, &p.k_ptr, &p.v_ptr, &p.o_ptr})
        *tensor = allocate(elements * sizeof(half_t));
    p.softmax_lse_ptr = allocate(elements / HD * sizeof(float));
    p.tile_count_semaphore = (int *)allocate(sizeof(int));
    p.scale_softmax = 1 / sqrtf(HD);
    p.v_dim_stride = p.p_dropout = p.rp_dropout = p.num_splits = 1;
    p.is_causal = CAUSAL;
    p.window_size_left = p.seqlen_q - 1;
    p.window_size_right = CAUSAL ? 0 : p.seqlen_q - 1;
    p.arch = 90;
    p.num_sm = 2; // a replay gives the real grid
    size_t checked = count > 4 ? elements : 0;
    std::vector<float> inputs[3] = {fill(p.q_ptr, checked), fill(p.k_ptr, checked), fill(p.v_ptr, checked)};
    run_flash_fwd<90, HD, HD, 1, half_t, half_t, CAUSAL, false, false, false, false, false, false, false, false, false>(p, 0);
    return cudaDeviceSynchronize() || (checked && !is_right(p, inputs));
}
