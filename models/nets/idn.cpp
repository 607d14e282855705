// The inverse discriminative network and its attention variants. Their recipes are in
// idn_recipes.h, and a member is {name, 115, 220, 64, tower, {idn_best(), idn_paper}, compare,
// {0.4, 0.3, 0.3}}.
#include "models/nets/idn_recipes.h"
#include "models/nets/network.h"

namespace paraph {

std::vector<Network> idn_family() { return {}; }

}  // namespace paraph
