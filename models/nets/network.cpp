#include "models/nets/network.h"

#include "models/nets/names.h"

namespace paraph {
namespace {

template <class Named>
const Named& find_named(const std::vector<Named>& all, std::string_view name,
                        std::string_view what) {
  std::vector<std::string_view> names;
  for (const Named& one : all) {
    if (one.name == name) return one;
    names.push_back(one.name);
  }
  refuse_name(what, name, names);
}

}  // namespace

const Recipe& Network::recipe(std::string_view recipe_name) const {
  return find_named(recipes, recipe_name, "recipe");
}

const std::vector<Network>& networks() {
  static const std::vector<Network> all = [] {
    std::vector<Network> list = idn_family();
    list.insert(list.begin(),
                {twin_cnn(), osvnet(), tssn(), signet(), stroke_match(), trace_match()});
    return list;
  }();
  return all;
}

const Network& network_named(std::string_view name) {
  return find_named(networks(), name, "model");
}

}  // namespace paraph
