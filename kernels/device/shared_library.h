// Libraries that are loaded when first needed, so that Paraph starts quickly and runs without them.
#pragma once

#include <map>
#include <string>

namespace paraph {

// The files that this build may load, by the library's name.
std::map<std::string, std::string>& library_files();

// Stands beside a library's loader, and adds its file to that list.
struct LibraryFile {
  LibraryFile(const std::string& library, const std::string& file) : name(file) {
    library_files()[library] = file;
  }

  std::string name;
};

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
