#include "models/data/text.h"

#include <fmt/core.h>
#include <iconv.h>

#include <cerrno>
#include <stdexcept>

namespace paraph {

std::string to_utf8(std::string_view bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    throw std::runtime_error(fmt::format("the C library cannot convert {}", encoding));
  }
  std::string text;
  char* from = const_cast<char*>(bytes.data());
  for (size_t left = bytes.size(); left > 0;) {
    char piece[4096];
    char* to = piece;
    size_t room = sizeof piece;
    const bool stopped = iconv(converter, &from, &left, &to, &room) == static_cast<size_t>(-1);
    const bool is_damaged = stopped && errno != E2BIG;
    text.append(piece, to);
    if (is_damaged) {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(*from++));
      --left;
    }
  }
  iconv_close(converter);
  return text;
}

}  // namespace paraph
