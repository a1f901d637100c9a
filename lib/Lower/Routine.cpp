#include "Routine.h"

#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/IR/Text.h"
#include "systole/Kernel/Mentions.h"
#include "systole/Kernel/Passes.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

/// The host computes floating-point invariants too: once, and with its own math library.
std::vector<Expr> importsOf(const std::vector<Expr> &roots, const std::vector<Expr> &ownCounters) {
  std::set<Expr> own(ownCounters.begin(), ownCounters.end());
  for (const Expr fold : collect(roots, Op::Fold))
    own.insert(fold[0]);
  std::vector<Expr> imports;
  walk(roots, [&](Expr e) {
    if (e.is(Op::Constant) || e.is(Op::Table))
      return false;
    const bool computed = isInvariant(e) && (e.type() == Type::F32 || e.type() == Type::F64);
    if (!computed && !isHostScalar(e) && e.type() != Type::Pointer && (!e.is(Op::Counter) || own.contains(e)))
      return true;
    imports.push_back(e);
    return false;
  });
  std::ranges::sort(imports, {}, [](Expr e) { return std::pair(e.type() != Type::Pointer, e); });
  return imports;
}

/// Whether garbage could lead a load outside the array's span.
bool mayStray(const std::vector<Expr> &roots, Expr pointer, const ArrayPlan &array) {
  const bool isSure = !array.has(Touch::MayRead) && !array.has(Touch::MayReadAnywhere);
  return std::ranges::any_of(collect(roots, Op::Load), [&](Expr read) {
    return read[0] == pointer && (isData(read[1]) || (!isSure && isData(read[2])));
  });
}

/// Enough of an invariant's code to name it after.
Code sketchOf(Expr e, int depth = 3) {
  if (e.is(Op::Constant))
    return literal(e);
  if (!e->name.empty() || e->op < Op::Convert || depth == 0)
    return e->name.empty() ? "" : identifierFrom(e->name);
  std::vector<Code> operands;
  for (const Expr operand : e->operands)
    operands.push_back(sketchOf(operand, depth - 1));
  return spell(e, std::move(operands), Side::Host);
}

} // namespace

Routine::Routine(Host &host, std::string_view suffix)
    : host_(host), function_{{}, {}, host.names.take(host.program.name + std::string(suffix)), {}, {}},
      writer_(host.names, StatementSites(host.plan)) {
  function_.purpose = suffix.substr(1);
  host.program.file = host.plan.file;
  host.program.launcher.site = host.plan.site;
  for (const Expr table : host.tables)
    writer_.bind(table, host.evaluate(table));
}

Code Routine::addParameter(std::string type, std::string_view wish, Code argument) {
  arguments_.push_back(std::move(argument));
  return function_.parameters.emplace_back(std::move(type), writer_.name(wish)).name;
}

std::string Routine::typeOf(Expr import) const {
  if (import.type() != Type::Pointer)
    return variableTypeOf(import.type());
  const ArrayPlan &array = host_.plan.arrays.at(import);
  const bool mayAlias = std::ranges::any_of(
      host_.plan.inPlace, [&](const InPlace &pair) { return pair.input == import || pair.output == import; });
  return fmt::format("{}{} *{}", array.written ? "" : "const ", cudaNameOf(array.type),
                     mayAlias || array.table || (sharesStores_ && array.written) ? "" : "__restrict__");
}

void Routine::addImport(Expr import, std::string_view wish, Code argument) {
  const Code parameter = addParameter(typeOf(import), wish, std::move(argument));
  imports_.insert(parameter.text);
  writer_.bind(import, parameter);
}

void Routine::dropUnusedImports() {
  const NameSet mentioned = namesIn(function_.body);
  for (auto i = std::ssize(arguments_); i-- > 0;)
    if (const auto parameter = function_.parameters.begin() + i;
        imports_.contains(parameter->name) && !mentioned.contains(parameter->name))
      function_.parameters.erase(parameter), arguments_.erase(arguments_.begin() + i);
}

void Routine::importTable(Expr pointer, const ArrayPlan &array, Reach reach) {
  const std::string shape = fmt::format("<{}, {}>", cudaNameOf(array.type), reach.width());
  const Code &source = host_.arrays.at(pointer);
  const Code table = addParameter(
      "const __grid_constant__ Table" + shape, pointer->name + "_table",
      source.dot("table" + shape)(isFalse(array.tableOrigin) ? number(reach.min)
                                                             : host_.evaluate(array.tableOrigin + index(reach.min))));
  writer_.bind(pointer, writer_.let(typeOf(pointer), pointer->name,
                                    Code(fmt::format("elementsOf<kStaged, {}>", tables_++))(table)));
  tablesOnHost_ = conjunction(tablesOnHost_, source.dot("onHost")());
}

void Routine::importFromHost(const std::vector<Expr> &roots, const std::vector<Expr> &ownCounters) {
  for (const Expr import : importsOf(roots, ownCounters)) {
    const ArrayPlan *array = import.type() == Type::Pointer ? &host_.plan.arrays.at(import) : nullptr;
    if (array && array->table)
      importTable(import, *array, *array->table);
    else if (isSpanBound(import))
      addImport(import, import->name,
                Code("distance")(host_.arrays.at(import[0]).dot("span")().dot(import->text),
                                 host_.arrays.at(import[0]).dot("device<void>")()));
    else
      addImport(import, import->name.empty() ? nameAfter(sketchOf(import)) : import->name,
                array ? host_.arrays.at(import).dot(instance("device", array->type).text)() : host_.evaluate(import));
    const bool isHeld = fusion_ && array && std::ranges::count(fusion_->rim.buffers, import, &Buffer::array) == 0 &&
                        !array->table && mayStray(roots, import, *array);
    if (!isHeld && (!array || !array->checksLoads))
      continue;
    const Code extent =
        addParameter("Extent", import->name + "_extent", host_.arrays.at(import).dot(isHeld ? "held" : "loadable")());
    if (isHeld && sharesLookups_ && fusion_->lookups.contains(import))
      shareLookup(import, extent, fusion_->lookups.at(import));
    else
      writer_.bind(Evaluator::extentOf(import), extent);
  }
}

void Routine::shareLookup(Expr pointer, const Code &extent, Reach reach) {
  const Code copy = instanceOf(
      "copyToShared", {labelled("Number", std::distance(fusion_->lookups.begin(), fusion_->lookups.find(pointer))),
                       labelled("First", reach.min), labelled("Count", reach.width())});
  writer_.bind(pointer, writer_.let("auto", pointer->name + "_shared", copy(*writer_.find(pointer), extent)));
}

void Routine::importFrom(const Writer &caller, const std::vector<Expr> &roots, const std::vector<Expr> &ownCounters) {
  for (const Expr import : importsOf(roots, ownCounters)) {
    addImport(import, caller.find(import)->text, *caller.find(import));
    if (const Code *extent = caller.find(Evaluator::extentOf(import)))
      writer_.bind(Evaluator::extentOf(import), addParameter("Extent", extent->text, *extent));
  }
}

void Routine::bindCell(const std::vector<Expr> &axes, const Code &cell) {
  for (size_t axis = 0; axis < axes.size(); ++axis)
    writer_.bind(axes[axis], writer_.let(variableTypeOf(axes[axis].type()), axes[axis]->name,
                                         cell.dot("at")[std::to_string(axis)]));
}

void Routine::bindNumbered(const std::vector<Expr> &axes, std::string_view wish, const Code &numbering, Code number) {
  const Code cell = numbering[std::move(number)];
  bindCell(axes, axes.size() > 1 ? writer_.let("auto", wish, cell) : cell);
}

void Routine::bindEntry(const std::vector<NestLoop> &loops, const Code &entries, const Code &number) {
  const Code entry = writer_.let("auto", "entry", entries[number]);
  for (size_t axis = 0; const NestLoop &loop : loops | std::views::reverse) {
    const Expr counter = loop.counter;
    Code value = entry.dot("at")[std::to_string(axis++)];
    if (loop.descending)
      value = infix(Evaluator(writer_, host_.plan, {})(counter[0] + counter[1] - index(1)), "-", value);
    writer_.bind(counter, writer_.let(variableTypeOf(counter.type()), counter->name, value));
  }
}

void Routine::finish(std::string head, std::vector<std::string> comment) {
  if (!templateParameters_.empty())
    head = fmt::format("template <{}>\n{}", fmt::join(templateParameters_, ", "), head);
  function_.head = std::move(head), function_.comment = std::move(comment), function_.body = writer_.finish();
  dropUnusedImports();
  host_.program.functions.push_back(function_);
}

std::string Routine::place() const {
  const std::string &file = host_.plan.file;
  return fmt::format("{}:{}", file.substr(file.rfind('/') + 1), function_.site.line);
}

void Routine::finishKernel(Site site, std::string_view bounds, std::vector<std::string> comment) {
  function_.site = site, function_.isKernel = true;
  for (Function &callee : host_.program.functions)
    if (!callee.site)
      callee.site = site;
  comment.insert(comment.begin(), place());
  if (tables_ > 0)
    addTemplateParameter("bool kStaged");
  finish(fmt::format("static __global__ void __launch_bounds__({}){}", bounds, attributes_), std::move(comment));
}

Code Routine::kernel(const std::string &argument) const {
  if (tables_ == 0)
    return argument.empty() ? name() : fmt::format("{}<{}>", name(), argument);
  const std::string start = name() + "<" + (argument.empty() ? "" : argument + ", ");
  return conditional(tablesOnHost_, start + "false>", start + "true>");
}

Perform Routine::launch(std::string_view word, Code kernel, Code grid, Code block) const {
  std::vector<Code> arguments = {quoted(fmt::format("{} {}", place(), word)), std::move(kernel), std::move(grid),
                                 std::move(block)};
  std::ranges::copy(arguments_, std::back_inserter(arguments));
  return {host_.call.dot("launch").with(arguments)};
}

void Routine::finishFunction(std::vector<std::string> comment) {
  finish("static __device__ __forceinline__ void", std::move(comment));
}

Perform Routine::call(const std::string &templateArguments) const {
  return {Code(name() + templateArguments).with(arguments_)};
}

std::vector<Expr> expressionsOf(const Launch &launch) {
  std::vector<Expr> all = expressionsOf(launch.nest.body);
  all.push_back(launch.inBounds);
  for (const NestLoop &loop : launch.nest.loops)
    if (loop.serial)
      all.insert(all.end(), {loop.counter[0], loop.counter[1]});
  return all;
}

std::vector<Expr> boundsOfDescending(const std::vector<NestLoop> &loops) {
  std::vector<Expr> bounds;
  for (const NestLoop &loop : loops)
    if (loop.descending)
      bounds.push_back(loop.counter);
  return bounds;
}

Code cellsOf(Evaluator &evaluate, const Sides &sides) {
  std::vector<Code> codes;
  codes.reserve(sides.size());
  for (const auto &[first, end] : sides)
    codes.push_back(braces({evaluate(first), evaluate(end)}));
  return braces({braces(codes)}, fmt::format("Cells<{}>", sides.size()));
}

Code cellsOf(Evaluator &evaluate, const std::vector<Expr> &axes) {
  Sides sides(std::max<size_t>(axes.size(), 1), {index(0), index(1)});
  std::ranges::transform(axes, sides.begin(), [](Expr axis) { return std::pair(axis[0], axis[1]); });
  return cellsOf(evaluate, sides);
}

Code rangesOf(Evaluator &evaluate, const std::vector<Range> &ranges) {
  std::vector<Code> codes;
  codes.reserve(ranges.size());
  for (const Range &range : ranges)
    codes.push_back(braces({evaluate(range.first), evaluate(range.last), labelled("stride", evaluate(range.stride))}));
  return braces(codes);
}

void inCell(Evaluator &evaluate, const Launch &launch, const Writer::Action &body) {
  const std::function<void(size_t)> from = [&](size_t depth) {
    if (depth == launch.nest.loops.size())
      evaluate.when(launch.inBounds, body);
    else if (const NestLoop &loop = launch.nest.loops[depth]; loop.serial)
      evaluate.loop(loop.counter, loop.descending, kUnrollAsUsual, [&] { from(depth + 1); });
    else
      from(depth + 1);
  };
  from(0);
}

} // namespace systole
