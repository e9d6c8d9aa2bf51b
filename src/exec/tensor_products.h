// What can be said of a `tcgen05.mma` without running it.
#ifndef LW_EXEC_TENSOR_PRODUCTS_H
#define LW_EXEC_TENSOR_PRODUCTS_H

#include "exec/observer.h"

enum {
    LW_TENSOR_PRODUCT_DESCRIPTOR = 5 // the source that holds the instruction's descriptor
};

/// The work that it gives the tensor cores. False if the descriptor is not valid.
bool lw_tensor_product_work(const lw_op *op, uint32_t descriptor, lw_engine_work *work);

#endif
