#include "engine/fusion.h"

#include <map>
#include <set>

#include "engine/ops/attend.h"
#include "engine/ops/conv_bias_relu.h"
#include "engine/ops/conv_block.h"
#include "engine/ops/norm_block.h"
#include "engine/ops/squeeze_excite.h"
#include "engine/ops/upsample.h"

namespace paraph {
namespace {

// Ops that each feed the next one's first input and nothing else, first to last.
class Chain {
 public:
  ConvInput input = ConvInput::any;  // of a chain that starts with a convolution
  bool feeds_conv = false;           // and nothing else

  void prepend(const Origin* link) { links_.insert(links_.begin(), link); }
  const std::vector<const Origin*>& links() const { return links_; }

  template <class Kind>
  const Kind& op(size_t link) const {
    return dynamic_cast<const Kind&>(*links_[link]->op);
  }

  Conv conv() const { return Conv(op<Conv>(0).window(), input); }

  // The first op of this kind, if the chain has one.
  template <class Kind>
  std::optional<Kind> find() const {
    for (const Origin* link : links_) {
      if (const auto* op = dynamic_cast<const Kind*>(link->op.get())) return *op;
    }
    return std::nullopt;
  }

 private:
  std::vector<const Origin*> links_;
};

// A fused op takes the chain's first input, then every link's other inputs in order.
struct Pattern {
  std::vector<std::string_view> ops;  // one that ends in "?" may be missing
  std::shared_ptr<const Op> (*replacement)(const Chain&);
  bool (*applies)(const Chain&) = nullptr;  // any condition beyond the names
  ConvInput output = ConvInput::any;  // what the result is to a convolution that alone reads it
};

// The gate must scale the tensor that it was made from, and the fused kernels read wide weights.
bool is_squeeze_excite(const Chain& chain) {
  const auto& links = chain.links();
  const Tensor& x = links.front()->inputs.front();
  const auto is_wide = [&](size_t link) {
    return links[link]->inputs[1].dtype() == wide(x.dtype());
  };
  return x.identity() == links.back()->inputs.back().identity() && is_wide(1) && is_wide(4);
}

std::shared_ptr<const Op> conv_block(const Chain& chain) {
  const std::optional<Lrn> lrn = chain.find<Lrn>();
  return std::make_shared<ConvBlock>(chain.conv(), lrn, chain.op<MaxPool>(lrn ? 4 : 3),
                                     chain.find<RandomDrop>());
}

template <class Pool>
std::shared_ptr<const Op> norm_block(const Chain& chain) {
  return std::make_shared<NormBlock<Pool>>(chain.conv(), chain.op<BatchNorm>(3), chain.op<Pool>(4),
                                           chain.find<RandomDrop>());
}

// The first that matches wins, so longer chains stand first.
const std::vector<Pattern> patterns{
    {.ops = {"global_average", "dense", "bias", "relu", "dense", "bias", "sigmoid",
             "scale_channels"},
     .replacement = [](const Chain& /*chain*/) -> std::shared_ptr<const Op> {
       return std::make_shared<SqueezeExcite>();
     },
     .applies = is_squeeze_excite},
    {.ops = {"conv", "bias", "relu", "batch_norm", "max_pool", "dropout?"},
     .replacement = norm_block<MaxPool>,
     .output = ConvInput::cheap},
    {{"conv", "bias", "relu", "batch_norm", "average_pool", "dropout?"}, norm_block<AveragePool>},
    {{"conv", "bias", "relu", "lrn?", "max_pool", "dropout?"}, conv_block},
    {.ops = {"conv", "bias", "relu"},
     .replacement = [](const Chain& chain) -> std::shared_ptr<const Op> {
       return std::make_shared<ConvBiasRelu>(chain.conv(), BiasRelu::Steps::both, chain.feeds_conv);
     },
     .output = ConvInput::rectified},
    {{"bias", "sigmoid", "attend"},
     [](const Chain& /*chain*/) -> std::shared_ptr<const Op> { return std::make_shared<Attend>(); },
     [](const Chain& chain) {
       return chain.links().back()->inputs.size() == 2;
     }},  // not fused already
    {{"conv", "bias"},
     [](const Chain& chain) -> std::shared_ptr<const Op> {
       return std::make_shared<ConvBiasRelu>(chain.conv(), BiasRelu::Steps::bias);
     }},
    {{"upsample", "add"},
     [](const Chain& chain) -> std::shared_ptr<const Op> {
       return std::make_shared<Upsample>(chain.op<Upsample>(0).with_addend());
     }},
    {{"bias", "relu"},
     [](const Chain& /*chain*/) -> std::shared_ptr<const Op> {
       return std::make_shared<BiasRelu>(BiasRelu::Steps::both);
     }},
};

class Rewriter {
 public:
  explicit Rewriter(const Tensors& outputs) {
    for (const Tensor& output : outputs) ++readers_[output.identity()];
    for (const Tensor& result : op_results(outputs)) {
      for (const Tensor& input : result.origin()->inputs) ++readers_[input.identity()];
    }
  }

  // In the order in which the network called them: from the outputs back, one branch would run to
  // its end and keep all that another needs of it.
  Tensors rewrite_all(const Tensors& outputs) {
    for (const Tensor& output : outputs) choose(output);
    std::ranges::stable_sort(chosen_, {}, [](const Tensor& tensor) {
      return tensor.storage().producer ? tensor.storage().producer->number : 0;
    });
    for (const Tensor& tensor : chosen_) rewrite(tensor);
    Tensors fused;
    for (const Tensor& output : outputs) fused.push_back(rewrite(output));
    return fused;
  }

 private:
  // The call that takes the place of a chain or of a single op.
  struct Replacement {
    std::shared_ptr<const Op> op;
    Tensors inputs;
    std::string layer;
    Tensor result;
  };

  void choose(const Tensor& tensor) {
    if (tensor.origin() == nullptr || replacements_.contains(tensor.identity())) return;
    Replacement& replacement = replacements_[tensor.identity()];
    replacement.op = tensor.origin()->op;
    std::vector<const Origin*> links{tensor.origin()};
    if (const Pattern* pattern = pattern_ending_in(tensor)) {
      Chain chain = match(*pattern, tensor).value_or(Chain());
      links = chain.links();
      chain.feeds_conv = feeding_conv_.contains(tensor.identity());
      if (pattern->ops.front() == "conv") chain.input = claim(links.front()->inputs.front());
      replacement.op = pattern->replacement(chain);
    }
    replacement.layer = links.front()->layer;
    for (const Origin* link : links) {
      const auto first = link->inputs.begin() + (link == links.front() ? 0 : 1);
      replacement.inputs.insert(replacement.inputs.end(), first, link->inputs.end());
    }
    for (const Tensor& input : replacement.inputs) choose(input);
    chosen_.push_back(tensor);
  }

  Tensor rewrite(const Tensor& tensor) {
    if (tensor.origin() == nullptr) return tensor;
    Replacement& replacement = replacements_.at(tensor.identity());
    if (replacement.result) return replacement.result;
    Tensors inputs;
    for (const Tensor& input : replacement.inputs) inputs.push_back(rewrite(input));
    const LayerScope scope(replacement.layer);
    return replacement.result = call_op(replacement.op, std::move(inputs));
  }

  const Pattern* pattern_ending_in(const Tensor& last) {
    const auto found = std::ranges::find_if(
        patterns, [&](const Pattern& pattern) { return match(pattern, last).has_value(); });
    return found == patterns.end() ? nullptr : &*found;
  }

  // A convolution is chosen before an input that it alone reads, so the two can agree.
  ConvInput claim(const Tensor& input) {
    const Pattern* pattern = pattern_ending_in(input);
    if (pattern == nullptr || readers_[input.identity()] > 1) return ConvInput::any;
    feeding_conv_.insert(input.identity());
    return pattern->output;
  }

  std::optional<Chain> match(const Pattern& pattern, const Tensor& last) {
    Chain chain;
    const Tensor* tensor = &last;
    for (auto name = pattern.ops.rbegin(); name != pattern.ops.rend(); ++name) {
      const Origin* origin = tensor->origin();
      if (origin == nullptr || origin->op->name() != name->substr(0, name->find('?'))) {
        if (name->ends_with('?')) continue;
        return std::nullopt;
      }
      if (tensor != &last && readers_[tensor->identity()] > 1) return std::nullopt;
      chain.prepend(origin);
      tensor = &origin->inputs.front();
    }
    if (pattern.applies != nullptr && !pattern.applies(chain)) return std::nullopt;
    return chain;
  }

  std::map<const void*, int> readers_;
  std::set<const void*> feeding_conv_;
  std::map<const void*, Replacement> replacements_;
  Tensors chosen_;
};

}  // namespace

Tensors fuse(const Tensors& outputs) { return Rewriter(outputs).rewrite_all(outputs); }

}  // namespace paraph
