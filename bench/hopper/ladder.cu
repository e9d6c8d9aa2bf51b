// Launches one matrix product of gau-nernst/learn-cuda's 02e_matmul_sm100, for bench/hopper.py: ladder NAME SIZE [check]
#include <cuda_bf16.h>

#include <cstdio>
#include <map>
#include <string>
#include <vector>

using product = void(const nv_bfloat16 *, const nv_bfloat16 *, nv_bfloat16 *, int, int, int);
product matmul_v1a, matmul_v1b, matmul_v2a, matmul_v2b, matmul_v3, matmul_v4, matmul_v5, matmul_v6, matmul_v7a, matmul_v7b, matmul_v7c;

int main(int count, char **words)
{
    std::map<std::string, product *> products = {
        {"v1a", matmul_v1a}, {"v1b", matmul_v1b}, {"v2a", matmul_v2a}, {"v2b", matmul_v2b}, {"v3", matmul_v3},  {"v4", matmul_v4},
        {"v5", matmul_v5},   {"v6", matmul_v6},   {"v7a", matmul_v7a}, {"v7b", matmul_v7b}, {"v7c", matmul_v7c}};
    size_t n = atoi(words[2]), checked = count > 3 ? n * n : 0;
    std::vector<nv_bfloat16> host[3];
    nv_bfloat16 *device[3];
    for (int i = 0; i < 3; i++) {
        while (host[i].size() < checked)
            host[i].push_back(float(rand() % 9 - 4));
        cudaMalloc(&device[i], n * n * sizeof(nv_bfloat16));
        cudaMemset(device[i], 0, n * n * sizeof(nv_bfloat16));
        cudaMemcpy(device[i], host[i].data(), checked * sizeof(nv_bfloat16), cudaMemcpyDefault);
    }
    products.at(words[1])(device[0], device[1], device[2], n, n, n);
    bool good = !cudaMemcpy(host[2].data(), device[2], checked * sizeof(nv_bfloat16), cudaMemcpyDefault);
    for (size_t at = 0; at < checked; at += 7) {
        float sum = 0;
        for (size_t k = 0; k < n; k++)
            sum += float(host[0][at / n * n + k]) * float(host[1][at % n * n + k]);
        good &= nv_bfloat16(sum) == host[2][at];
    }
    return !good;
}
