// Variants that are one kernel on the ColumnGrid of their op, and so need no launch code of their
// own. `resident_blocks` is the kernel's, as in its __launch_bounds__.
#pragma once

#include "kernels/device/column_sums.cuh"

namespace paraph {

template <class Op>
Variant<Op> column_variant(void (*for_bf16)(Op), void (*for_f32)(Op), int resident_blocks) {
  Variant<Op> variant = packed_variant<Op>({}, {});
  variant.run = [=](const Op& op, const Context& context) {
    const ColumnGrid grid = column_grid(op.dtype, op.shape, context.device.info(), resident_blocks);
    launch(context, op.dtype == DType::bf16 ? for_bf16 : for_f32, grid.launch_shape(), op);
  };
  return variant;
}

// For a kernel whose sums go to `op.dbias`.
template <class Op>
Variant<Op> bias_gradient_variant(void (*for_bf16)(Op, ColumnSums<StoreTotal>),
                                  void (*for_f32)(Op, ColumnSums<StoreTotal>),
                                  int resident_blocks) {
  const auto grid_of = [=](const Op& op, const DeviceInfo& device) {
    return column_grid(op.dtype, op.shape, device, resident_blocks);
  };
  Variant<Op> variant = packed_variant<Op>({}, {});
  variant.workspace_bytes = [=](const Op& op, const DeviceInfo& device) {
    return column_sums_bytes(grid_of(op, device), StoreTotal::count);
  };
  variant.run = [=](const Op& op, const Context& context) {
    launch_summing(context, op.dtype == DType::bf16 ? for_bf16 : for_f32,
                   grid_of(op, context.device.info()), StoreTotal{op.dbias}, op);
  };
  return variant;
}

}  // namespace paraph
