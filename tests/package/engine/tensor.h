// The other project's own header, under the name of one of Paraph's.
#pragma once

constexpr bool is_own_tensor_header = true;
