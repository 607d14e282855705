#include "kernels/device/shared_library.h"

#include <gmock/gmock.h>

#include <stdexcept>

namespace paraph {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(SharedLibrary, FindsAFunction) {
  EXPECT_EQ(SharedLibrary("libm.so.6").find<double(double)>("floor")(2.5), 2);
}

TEST(SharedLibrary, NamesWhatIsMissing) {
  EXPECT_THAT([] { return SharedLibrary("libabsent.so.1"); },
              ThrowsMessage<std::runtime_error>(HasSubstr("libabsent.so.1")));
  EXPECT_THAT([] { return SharedLibrary("libm.so.6").find<void()>("absent_function"); },
              ThrowsMessage<std::runtime_error>(HasSubstr("absent_function")));
}

}  // namespace
}  // namespace paraph
