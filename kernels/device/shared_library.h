// Libraries that are loaded when first needed, so that Paraph starts quickly and runs without them.
#pragma once

#include <string>

namespace paraph {

// Stays loaded until the process ends. A missing file or function throws, and names itself.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& file);

  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const char* name) const;

  void* handle_;
};

}  // namespace paraph
