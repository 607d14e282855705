#include "kernels/device/device.h"
#include "kernels/errors.h"

namespace paraph {

Device& cuda_device(int /*index*/) {
  throw InputError("this build has no CUDA: install the CUDA Toolkit, 12 or later, and rebuild");
}

int cuda_device_count() { return 0; }

}  // namespace paraph
