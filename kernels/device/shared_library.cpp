#include "kernels/device/shared_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <stdexcept>

namespace paraph {

std::map<std::string, std::string>& library_files() {
  static std::map<std::string, std::string> files;
  return files;
}

SharedLibrary::SharedLibrary(const std::string& file)
    : handle_(dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
  if (handle_ == nullptr) {
    throw std::runtime_error(
        fmt::format("{}; install it, or add its folder to LD_LIBRARY_PATH", dlerror()));
  }
}

void* SharedLibrary::address_of(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw std::runtime_error(dlerror());
  return address;
}

}  // namespace paraph
