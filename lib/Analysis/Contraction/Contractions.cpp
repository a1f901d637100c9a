// Decides which launches are contractions, and of which kind.
#include "systole/Analysis/Contraction/Contractions.h"

#include "Products.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace systole {
namespace {

// Below these, most of a tile would be empty.
constexpr std::int64_t kFewestRows = 8, kFewestTerms = 16;
constexpr std::int64_t kWidestBand = 33, kMaxWeightRegisters = 100;

Expr countOf(const std::vector<Expr> &axes) {
  Expr count = index(1);
  for (const Expr axis : axes)
    count = count * binary(Op::Max, collectTerms(axis[1] - axis[0]), index(0));
  return count;
}

bool hasAtLeast(const std::vector<Expr> &axes, std::int64_t count) {
  return asInteger(countOf(axes)).value_or(count) >= count;
}

/// The condition under which kernels can number the cells and the terms in 32 bits.
Expr isCountable(const Contraction &contraction) {
  std::vector<std::vector<Expr>> groups = {contraction.depth, contraction.batches, contraction.operands[0].axes,
                                           contraction.operands[1].axes};
  if (!contraction.window.empty())
    groups.push_back({contraction.window[0].cell});
  Expr holds = boolean(true);
  for (const std::vector<Expr> &axes : groups)
    if (axes.size() != 1 || axes[0].type() != Type::I32)
      holds = both(holds, lessEqual(countOf(axes), index(INT32_MAX)));
  return holds;
}

/// Whether each axis of the sum only moves a window, as in a bank of filters for one image.
bool onlySlides(const Contraction &parts) {
  return std::ranges::all_of(parts.depth, [&](Expr counter) {
    return std::ranges::any_of(parts.operands, [&](const Operand &operand) {
      return std::ranges::any_of(collect(operand.value, Op::Load),
                                 [&](Expr read) { return slides(read, counter, operand.axes); });
    });
  });
}

/// Only the span of an array that needs no survey is sure to be known at the call.
bool lacksSpan(const Contraction &contraction, const Launch &launch) {
  return std::ranges::any_of(contraction.operands, [&](const Operand &operand) {
    return operand.mayStray && std::ranges::any_of(collect(operand.value, Op::Load), [&](Expr read) {
             return std::ranges::count(launch.inspected, read[0]) > 0;
           });
  });
}

class Finder {
public:
  Finder(Plan &plan, const Requests &requests) : plan_(plan), requests_(requests) {}

  void run() {
    findIn(plan_.commands);
    if (requests_.tensor && !anyFound_)
      refuse(declined_.value_or(
          Refusal{{},
                  "no nest here is a matrix product, a layer or a two-dimensional filter of a fixed size",
                  "remove the clause; a product sums over two operands that each lack some counter of the other"}));
    dropUnreadStores();
    forEachLaunch(plan_.commands, [&](Launch &launch) {
      if (const auto *product = launch.as<Contraction>(); product && product->mapping == Mapping::Systolic)
        launch.algorithm = Parallel{{}, graphOfWindow(*product, launch, plan_)};
    });
  }

private:
  [[noreturn]] void refuse(Refusal refusal) const {
    if (refusal.site)
      refusal.notes.push_back({refusal.site, "the sum is in this nest"});
    refusal.site = requests_.tensor->clause, refusal.reason = "tensor cannot be honoured: " + refusal.reason;
    throw refusal;
  }

  bool mayRegroup(const Contraction &parts) const {
    return (requests_.tensor || plan_.fp == FpMode::Reassociate || isInteger(parts.partial.type())) && factorsOf(parts);
  }

  /// Whether the user asks for the ordinary systolic mapping, in a way that binds this launch.
  bool wantsSweep(const Launch &launch) const {
    const auto binds = [&](const auto &request) { return request && (request->clause || launch.graph()); };
    return binds(requests_.mapping) || binds(requests_.cells);
  }

  Contraction finish(Product product, Mapping mapping, bool mayReorder) const {
    Contraction &parts = product.parts;
    parts.mapping = mapping;
    for (const size_t side : {0, 1})
      parts.operands[side].value = masked(parts.operands[side].value, product.guards[side], plan_);
    parts.addsZeros &= isFloat(parts.partial.type());
    if (parts.window.empty())
      layOut(parts, plan_, mayReorder);
    return parts;
  }

  std::optional<Contraction> inOrder(Product product, const Launch &launch) const {
    const auto &[left, right] = product.parts.operands;
    const bool mayReorder = mayRegroup(product.parts);
    if (wantsSweep(launch) || !hasAtLeast(left.axes, kFewestRows) || !hasAtLeast(right.axes, kFewestRows) ||
        !hasAtLeast(product.parts.depth, kFewestTerms) || (launch.graph() && onlySlides(product.parts)))
      return std::nullopt;
    exposeLoads(product, plan_);
    if (bytesOf(left.value.type()) != bytesOf(right.value.type()))
      return std::nullopt;
    return finish(product, Mapping::Contraction, mayReorder);
  }

  /// A batch of images with weights of their own, as in a depthwise layer.
  std::optional<Contraction> packed(const Product &product, const Launch &launch) const {
    const Contraction &parts = product.parts;
    const int words = bytesOf(parts.partial.type()) > 4 ? 2 : 1;
    if (!dependsOnAny(parts.operands[1].value, parts.batches) ||
        asInteger(countOf(parts.depth)).value_or(INT32_MAX) * words > kMaxWeightRegisters)
      return std::nullopt;
    auto window = asWindow(product, launch.threadAxes[0], mayRegroup(parts));
    if (!window || tripsOf(window->parts.window[1].tap) > kWidestBand / 3 ||
        tripsOf(window->parts.window[0].tap) > kWidestBand)
      return std::nullopt;
    if (requests_.cells && tripsOf(window->parts.window[0].tap) > kWidestBand / 2 * requests_.cells->value)
      return std::nullopt; // Half of the lanes would only load.
    exposeLoads(*window, plan_);
    return finish(*window, Mapping::Systolic, false);
  }

  std::variant<Contraction, Refusal> onTensorCores(Product product) const {
    if (const auto refusal = fitTensorCores(product, requests_.tensor->value, plan_))
      return *refusal;
    const Contraction &parts = product.parts;
    if (!parts.window.empty() && bytesOf(parts.operands[0].value.type()) > 2)
      return Refusal{{}, "a filter gains from tensor cores only on halves or 8-bit integers", "remove the clause"};
    for (const Slide &slide : parts.window)
      if (tripsOf(slide.tap) > kWidestBand)
        return Refusal{{}, fmt::format("the window is more than {} cells across", kWidestBand), "remove the clause"};
    return finish(product, Mapping::Tensor, true);
  }

  std::optional<Contraction> asTensor(const Product &product, const Launch &launch) {
    const bool isFilter = product.parts.operands[1].axes.empty();
    const auto shaped = isFilter ? asWindow(product, launch.threadAxes[0], true) : product;
    if (!shaped)
      return std::nullopt;
    auto found = onTensorCores(*shaped);
    if (auto *contraction = std::get_if<Contraction>(&found))
      return std::move(*contraction);
    declined_ = std::get<Refusal>(found), declined_->site = launch.nest.site();
    if (!isFilter) // A filter beside a product may stay systolic.
      refuse(*declined_);
    return std::nullopt;
  }

  std::optional<Launch> recognise(const FoldedLaunch &folded) {
    Launch launch = folded.finish();
    for (const Product &product : productsOf(launch, requests_.tensor || plan_.fp == FpMode::Reassociate)) {
      const Contraction &parts = product.parts;
      std::optional<Contraction> contraction;
      if (requests_.tensor)
        contraction = asTensor(product, launch);
      else if (!parts.addsZeros || !isHalf(parts.partial.type()))
        contraction = parts.operands[1].axes.empty() ? packed(product, launch) : inOrder(product, launch);
      if (!contraction || !isInvariant(isCountable(*contraction)) || lacksSpan(*contraction, launch))
        continue;
      launch.algorithm = std::move(*contraction);
      launch.when = both(launch.when, product.applies);
      return launch;
    }
    return std::nullopt;
  }

  /// Takes in the command at `place`, if it is a launch that can be joined.
  bool absorb(std::vector<Command> &commands, size_t place, bool isBefore, FoldedLaunch &folded, Launch &found) {
    const auto *neighbour = place < commands.size() ? std::get_if<Launch>(&commands[place]) : nullptr;
    const auto joined = neighbour ? folded.joined(*neighbour, isBefore) : std::nullopt;
    const auto launch = joined ? recognise(*joined) : std::nullopt;
    if (!launch)
      return false;
    folded = *joined, found = *launch;
    commands.erase(commands.begin() + static_cast<std::ptrdiff_t>(place));
    return true;
  }

  void findIn(std::vector<Command> &commands) {
    for (size_t i = 0; i < commands.size(); ++i) {
      if (auto *repeat = std::get_if<Repeat>(&commands[i]))
        findIn(repeat->commands);
      const auto *launch = std::get_if<Launch>(&commands[i]);
      auto folded = launch ? FoldedLaunch::of(*launch) : std::nullopt;
      auto found = folded ? recognise(*folded) : std::nullopt;
      if (!found)
        continue;
      while (i > 0 && absorb(commands, i - 1, true, *folded, *found))
        --i;
      while (absorb(commands, i + 1, false, *folded, *found)) {
      }
      if (const Expr countable = isCountable(std::get<Contraction>(found->algorithm)); !isTrue(countable))
        plan_.checks.push_back({countable, "a product has 2^31 or more rows, columns, terms or batches"});
      const Expr applies = found->when;
      commands[i] = std::move(*found), anyFound_ = true;
      if (applies != folded->launch.when) {
        Launch otherwise = folded->finish();
        otherwise.when = both(otherwise.when, negate(applies));
        otherwise.algorithm = Parallel{"this stands in for the kernel above where no cell uses some of the weights"};
        commands.insert(commands.begin() + static_cast<std::ptrdiff_t>(++i), std::move(otherwise));
      }
    }
  }

  /// A scratch array that only carried the sum to the nest that was joined.
  void dropUnreadStores() {
    std::set<Expr> read;
    forEachLaunch(std::as_const(plan_.commands), [&](const Launch &launch) {
      for (const Expr load : collect(expressionsOf(launch.nest.body), Op::Load))
        read.insert(load[0]);
    });
    const auto isUnread = [&](const Store &store) {
      return plan_.arrays.at(store.array).isScratch && !read.contains(store.array);
    };
    forEachLaunch(plan_.commands, [&](Launch &launch) {
      if (launch.is<Contraction>() && !std::ranges::all_of(launch.nest.body.stores, isUnread))
        std::erase_if(launch.nest.body.stores, isUnread);
    });
  }

  Plan &plan_;
  const Requests &requests_;
  std::optional<Refusal> declined_;
  bool anyFound_ = false;
};

} // namespace

void findContractions(Plan &plan, const Requests &requests) {
  const bool byClause = (requests.mapping && requests.mapping->clause) || (requests.cells && requests.cells->clause);
  if (requests.tensor && byClause)
    throw Refusal{requests.tensor->clause, "tensor cannot be honoured together with mapping() or cells()",
                  "keep one of them"};
  if (requests.tensor || !requests.mapping || requests.mapping->value != Mapping::Parallel)
    Finder(plan, requests).run();
}

} // namespace systole
