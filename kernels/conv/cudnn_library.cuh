// cuDNN's backend API, loaded on first use. Everything in it is a descriptor with attributes.
#pragma once

#include <cudnn.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/device/shared_library.h"

namespace paraph::cudnn {

inline const LibraryFile library_file("cuDNN", "libcudnn.so." + std::to_string(CUDNN_MAJOR));

inline const SharedLibrary& library() {
  static const SharedLibrary loaded(library_file.name);
  return loaded;
}

inline bool can_be_loaded() {
  static const bool answer = [] {
    try {
      library();
      return true;
    } catch (const std::runtime_error&) {
      return false;
    }
  }();
  return answer;
}

#define PARAPH_CUDNN(function) ::paraph::cudnn::library().find<decltype(function)>(#function)

inline void check(cudnnStatus_t status) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string("cuDNN: ") + PARAPH_CUDNN(cudnnGetErrorString)(status));
}

class Descriptor {
 public:
  using Name = cudnnBackendAttributeName_t;

  explicit Descriptor(cudnnBackendDescriptorType_t type) {
    cudnnBackendDescriptor_t made = nullptr;
    check(PARAPH_CUDNN(cudnnBackendCreateDescriptor)(type, &made));
    raw_.reset(made, PARAPH_CUDNN(cudnnBackendDestroyDescriptor));
  }

  cudnnBackendDescriptor_t raw() const { return raw_.get(); }

  template <class T>
  Descriptor& set(Name name, cudnnBackendAttributeType_t type, const std::vector<T>& values) {
    check(PARAPH_CUDNN(cudnnBackendSetAttribute)(raw(), name, type, values.size(), values.data()));
    return *this;
  }
  Descriptor& set(Name name, const std::vector<int64_t>& values) {
    return set(name, CUDNN_TYPE_INT64, values);
  }
  Descriptor& set(Name name, const Descriptor& part) {
    parts_.push_back(part);
    return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::vector{part.raw()});
  }

  // Fails for a plan whose engine cannot run the graph.
  cudnnStatus_t try_to_finish() const { return PARAPH_CUDNN(cudnnBackendFinalize)(raw()); }

  Descriptor finish() const {
    check(try_to_finish());
    return *this;
  }

  template <class T>
  std::vector<T> get(Name name, cudnnBackendAttributeType_t type, std::vector<T> room) const {
    int64_t count = 0;
    check(PARAPH_CUDNN(cudnnBackendGetAttribute)(raw(), name, type, room.size(), &count,
                                                 room.data()));
    if (count < std::ssize(room)) room.resize(count);
    return room;
  }

  // Up to `most` descriptors of this type.
  std::vector<Descriptor> get(Name name, cudnnBackendDescriptorType_t type, int most) const {
    std::vector<Descriptor> parts;
    std::vector<cudnnBackendDescriptor_t> room;
    while (std::ssize(room) < most) room.push_back(parts.emplace_back(type).raw());
    parts.erase(parts.begin() + get(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, room).size(), parts.end());
    for (Descriptor& part : parts) part.parts_.push_back(*this);
    return parts;
  }

 private:
  std::vector<Descriptor> parts_;  // kept alive for as long as this refers to them
  std::shared_ptr<void> raw_;
};

}  // namespace paraph::cudnn
