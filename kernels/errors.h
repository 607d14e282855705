#pragma once

#include <stdexcept>

namespace paraph {

// A fault in what the caller gave us. The message is one line: the file or setting, then the cause.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace paraph
