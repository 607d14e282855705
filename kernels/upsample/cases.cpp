#include <fmt/core.h>

#include "kernels/check/kernel_case.h"
#include "kernels/upsample/upsample.h"

namespace paraph {
namespace {

// `images` of zero takes the batch size from the caller, and marks a network's shape.
void add_upsample_cases(const std::string& label, UpsampleShape given, bool addend) {
  const CaseLabel name{label + (given.mode == Upsampling::nearest ? " nearest" : " bilinear"),
                       given.images == 0};
  const auto sized = [given](const Operands& operands) {
    UpsampleShape shape = given;
    if (shape.images == 0) shape.images = operands.images();
    return shape;
  };
  add_case(name, [=](Operands& operands) {
    const UpsampleShape shape = sized(operands);
    return UpsampleForward{.dtype = operands.dtype(),
                           .shape = shape,
                           .x = operands.input(shape.in_count()),
                           .addend = addend ? operands.input(shape.out_count()) : nullptr,
                           .y = operands.output("y", shape.out_count())};
  });
  add_case(name, [=](Operands& operands) {
    const UpsampleShape shape = sized(operands);
    return UpsampleBackward{operands.dtype(), shape, operands.input(shape.out_count()),
                            operands.output("dx", shape.in_count())};
  });
}

const CaseRegistration registration([] {
  add_upsample_cases("idn stage1", {0, 8, 16, 8, 57, 110, Upsampling::bilinear}, true);
  add_upsample_cases("idn-original stage3", {0, 14, 27, 96, 28, 55, Upsampling::nearest}, false);

  for (UpsampleShape shape : std::initializer_list<UpsampleShape>{{2, 1, 1, 32, 7, 13},
                                                                  {3, 1, 3, 24, 14, 27},
                                                                  {2, 3, 4, 5, 7, 9},
                                                                  {1, 4, 5, 8, 4, 5},
                                                                  {2, 11, 9, 16, 3, 4}}) {
    const std::string label =
        fmt::format("{}x{}x{}x{} to {}x{}", shape.images, shape.height, shape.width, shape.channels,
                    shape.out_height, shape.out_width);
    for (const Upsampling mode : {Upsampling::nearest, Upsampling::bilinear}) {
      shape.mode = mode;
      add_upsample_cases(label, shape, shape.images == 2);
    }
  }
});

}  // namespace
}  // namespace paraph
