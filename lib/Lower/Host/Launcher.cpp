// The host function of a region: it describes the memory that the loops touch, and has the runtime check and move it
// around the plan's commands.
#include "Routine.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"
#include "systole/IR/Text.h"
#include "systole/Lower/Lower.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

void include(std::vector<Expr> &all, const Box &box) {
  all.push_back(box.when);
  for (const Range &range : box.ranges)
    all.insert(all.end(), {range.first, range.last, range.stride});
}

void include(std::vector<Expr> &all, const std::vector<Command> &commands) {
  for (const Command &command : commands) {
    if (const auto *repeat = std::get_if<Repeat>(&command)) {
      all.push_back(repeat->loop.counter);
      include(all, repeat->commands);
      continue;
    }
    if (const auto *pipeline = std::get_if<Pipeline>(&command)) {
      include(all, pipeline->commands);
      continue;
    }
    const auto &launch = std::get<Launch>(command);
    std::ranges::copy(expressionsOf(launch), std::back_inserter(all));
    std::ranges::copy(launch.nest.counters(), std::back_inserter(all));
    all.push_back(launch.when);
    if (launch.reduction)
      std::ranges::copy(expressionsOf(*launch.reduction), std::back_inserter(all));
    if (const auto *scan = launch.as<Scan>())
      std::ranges::copy(expressionsOf(*scan), std::back_inserter(all));
    if (const auto *front = launch.as<Wavefront>())
      std::ranges::copy(expressionsOf(*front), std::back_inserter(all));
  }
}

/// Those that decide what its kernels do.
std::vector<Expr> expressionsOfWork(const Plan &plan) {
  std::vector<Expr> all;
  for (const auto &[pointer, array] : plan.arrays) {
    all.push_back(pointer);
    if (array.end)
      all.push_back(array.end);

    for (const auto &[touch, box] : array.boxes)
      include(all, box);
  }
  for (const auto &[pitch, value] : plan.pitches)
    all.push_back(value);
  for (const Check &check : plan.checks)
    if (check.isOfGuess)
      all.push_back(check.holds);
  include(all, plan.commands);
  include(all, {plan.markers.begin(), plan.markers.end()});
  return all;
}

std::vector<Expr> expressionsOf(const Plan &plan) {
  std::vector<Expr> all = expressionsOfWork(plan);
  for (const auto &[pointer, array] : plan.arrays)
    if (array.objectBytes)
      all.push_back(array.objectBytes);
  for (const Check &check : plan.checks)
    all.push_back(check.holds);
  for (const RangeCheck &check : plan.rangeChecks)
    include(all, check.box), all.insert(all.end(), {check.min, check.max});
  for (const LiveOutPlan &planned : plan.liveOuts)
    all.insert(all.end(), {planned.liveOut.address, planned.liveOut.value});
  for (const HostLoop::Input &input : plan.hostLoop ? plan.hostLoop->inputs : std::vector<HostLoop::Input>{})
    all.insert(all.end(), {input.now, input.next});
  for (const HostLoop::Series &series : plan.hostLoop ? plan.hostLoop->series : std::vector<HostLoop::Series>{})
    all.push_back(series.value);
  if (plan.hostLoop && plan.hostLoop->grid) {
    for (const HostLoop::Grid::Axis &axis : plan.hostLoop->grid->axes) {
      all.insert(all.end(), {axis.first, axis.end});
      std::ranges::copy(axis.extents | std::views::keys, std::back_inserter(all));
    }
    std::ranges::copy(plan.hostLoop->grid->values, std::back_inserter(all));
  }
  return all;
}

Code elementOf(Type type) {
  if (type == Type::BF16)
    return Code("Element")(number(bytesOf(type)), "Element::ShortFloat");
  return type == Type::Pointer ? number(bytesOf(type)) : instance("Element::of", type)();
}

/// Whether a clause other than fp() has let a floating-point sum be regrouped.
bool regroups(const Plan &plan) {
  bool any = false;
  forEachLaunch(plan.commands, [&](const Launch &launch) {
    const auto *product = launch.as<Contraction>();
    const auto *scan = launch.as<Scan>();
    any |= (product && product->mapping == Mapping::Tensor && isFloat(product->partial.type())) ||
           (launch.reduction && launch.reduction->rounds()) || (scan && scan->accumulation.rounds());
  });
  return any;
}

/// How closely SYSTOLE_VERIFY may expect the host to agree with kernels that compute these.
Code roundingOf(const std::vector<Expr> &all, const Plan &plan) {
  const FpMode fp = regroups(plan) ? FpMode::Reassociate : plan.fp;
  static const std::set<std::string> kExact = {"sqrt", "fabs", "floor", "ceil", "trunc",    "round",     "rint",
                                               "fmin", "fmax", "fmod",  "fma",  "copysign", "nearbyint", "bit_cast"};
  bool isReal = false, isApproximate = fp != FpMode::Strict;
  walk(all, [&](Expr e) {
    isReal |= isFloat(e.type());
    isApproximate |= e.is(Op::Call) && isFloat(e.type()) && !kExact.contains(e->text) &&
                     !kExact.contains(e->text.substr(0, e->text.size() - 1));
    return true;
  });
  if (!isReal || !isApproximate)
    return "Rounding::Exact";
  return fp == FpMode::Reassociate ? "Rounding::Regrouped" : "Rounding::Close";
}

class PlanLowering {
public:
  explicit PlanLowering(Host host) : host_(std::move(host)), writer_(host_.writer), evaluate_(host_.evaluate) {}

  void lower(bool isTentative) {
    const std::vector<Expr> fields = collect(expressionsOf(host_.plan), Op::Field);
    for (const Expr field : fields)
      evaluate_(field);
    if (host_.plan.hostLoop)
      countSteps(host_, collect(expressionsOfWork(host_.plan), Op::Field));
    for (const auto &[pitch, value] : host_.plan.pitches)
      writer_.bind(pitch, writer_.let("Index", pitch->name, evaluate_.assigned(value)));
    for (const auto &[pointer, array] : host_.plan.arrays)
      if (!array.isRotating && !array.marked)
        declare(pointer, array);
    describeBoxes();
    for (const LiveOutPlan &planned : host_.plan.liveOuts)
      handBack(planned, fields);
    check();
    if (isTentative)
      return writer_.when(host_.call.dot("tryToBegin")(), [&] { run(); });
    writer_.add(onlyIf(prefix("!", host_.call.dot("begin")()), Leave{"return", "0"}));
    run();
  }

private:
  void run() {
    if (host_.plan.hostLoop)
      writer_.add(onlyIf(host_.call.dot("isPostponed")(), Leave{"return", host_.call.dot("finish")()}));
    for (const Survey &survey : host_.plan.surveys)
      evaluate_.when(survey.launch.when, [&] { lowerInspector(host_, survey); });
    for (const auto &[pointer, array] : host_.plan.arrays)
      if (!array.isRotating && array.marked)
        declareMarks(host_, pointer, array.marked);
    for (const Launch &marker : host_.plan.markers)
      lowerMarker(host_, marker);
    lowerCommands(host_, host_.plan.commands);
    writer_.add(Leave{"return", host_.call.dot("finish")()});
  }

  void handBack(const LiveOutPlan &planned, const std::vector<Expr> &fields) {
    const auto &[address, value, site] = planned.liveOut;
    const auto own = std::ranges::find_if(
        fields, [&](Expr field) { return field[0] == address[0] && asInteger(field[1]) == address->value; });
    std::vector<Code> arguments = {quoted(own != fields.end() ? (*own)->name : address->name), evaluate_(address)};
    if (planned.slot)
      arguments.insert(arguments.end(), {host_.arrays.at(planned.slot), "0", elementOf(value.type())});
    else
      arguments.push_back(
          writer_.declare({value.type() == Type::Pointer ? "const void *" : std::string(cudaNameOf(value.type())),
                           address->name + "_last", evaluate_(value)}));
    if (own != fields.end())
      arguments.emplace_back("true");
    writer_.add(Perform{host_.call.dot("handBack").with(arguments)});
  }

  void declare(Expr pointer, const ArrayPlan &array) {
    const bool isTemporary = pointer.is(Op::Temporary) || array.isPlane;
    std::vector<Code> arguments = {host_.call, quoted(pointer->name), isTemporary ? "nullptr" : evaluate_(pointer),
                                   elementOf(array.type)};
    if (array.place)
      arguments = {host_.call, arguments[1], host_.arrays.at(array.place->block), evaluate_(array.place->offset),
                   arguments[3]};
    else if (isTemporary)
      arguments.emplace_back("Array::Temporary");
    else if (array.table)
      arguments.emplace_back("Array::Weights");
    else if (array.isUnstored && !isTrue(array.isUnstored))
      arguments.push_back(conditional(evaluate_(array.isUnstored), "Array::Unused", "Array::Scratch"));
    else if (array.isScratch)
      arguments.emplace_back(array.isUnstored ? "Array::Unused" : "Array::Scratch");
    host_.arrays[pointer] = writer_.declare({"Array", pointer->name + "_array", {}, {}, arguments});
    if (array.end && !array.isPlane)
      writer_.add(Perform{host_.arrays.at(pointer).dot("endsAt")(evaluate_(array.end))});
    if (array.objectBytes && !array.isPlane)
      writer_.add(Perform{host_.arrays.at(pointer).dot("holds")(evaluate_(array.objectBytes))});
    if (array.refusesSurvey)
      writer_.add(Perform{host_.arrays.at(pointer).dot("refusesSurvey")()});
    if (array.refusesDataScope)
      writer_.add(Perform{host_.arrays.at(pointer).dot("refusesDataScope")()});
  }

  /// Consecutive boxes with one condition share its test.
  void describeBoxes() {
    static constexpr std::array kMethods = {"reads",  "readsWithin", "speculates",      "mayRead", "mayReadAnywhere",
                                            "writes", "mayWrite",    "requireDistinct", "scatters"};
    std::vector<std::pair<Expr, std::vector<std::tuple<Expr, Touch, Box>>>> runs;
    for (const auto &[pointer, array] : host_.plan.arrays)
      for (const auto &[touch, box] : array.boxes) {
        const Expr when = array.isPlane && array.isUnstored ? both(negate(array.isUnstored), box.when) : box.when;
        if (isFalse(when))
          continue;
        if (runs.empty() || !std::ranges::is_permutation(conjunctsOf(runs.back().first), conjunctsOf(when)))
          runs.push_back({when, {}});
        runs.back().second.emplace_back(pointer, touch, box);
      }
    for (const auto &run : runs)
      evaluate_.when(run.first, [&] {
        for (const auto &[pointer, touch, box] : run.second) {
          const Code method = host_.arrays.at(pointer).dot(kMethods.at(static_cast<size_t>(touch)));
          writer_.add(Perform{touch == Touch::MayReadAnywhere || touch == Touch::Scatters
                                  ? method()
                                  : method(rangesOf(evaluate_, box.ranges))});
        }
      });
  }

  void check() {
    for (const Check &check : host_.plan.checks)
      writer_.add(Perform{host_.call.dot("require")(evaluate_(check.holds), quoted(check.reason))});
    for (const RangeCheck &check : host_.plan.rangeChecks)
      evaluate_.when(check.box.when, [&] {
        const Code ranges = rangesOf(evaluate_, check.box.ranges), min = evaluate_(check.min);
        writer_.add(Perform{host_.call.dot("requireWithin")(ranges, min, evaluate_(check.max), quoted(check.reason))});
      });
    for (const CellCheck &check : host_.plan.cellChecks)
      evaluate_.when(check.when, [&] {
        std::vector<Code> writes, reads;
        for (const Walk &walk : check.walks)
          (walk.writes ? writes : reads)
              .push_back(braces({labelled("origin", evaluate_(walk.origin)), rangesOf(evaluate_, walk.ranges)}));
        writer_.add(Perform{host_.call.dot("requireIndependent")(
            quoted(check.name), labelled("bytes", check.bytes), labelled("serialLoops", check.serialLoops),
            labelled("writes", braces(writes)), labelled("reads", braces(reads)))});
      });
    for (const InPlace &pair : host_.plan.inPlace)
      if (!isFalse(pair.when))
        evaluate_.when(pair.when, [&] {
          writer_.add(
              Perform{host_.call.dot("allowInPlace")(host_.arrays.at(pair.output), host_.arrays.at(pair.input))});
        });
  }

  Host host_;
  Writer &writer_;
  Evaluator &evaluate_;
};

/// Where the source is certain to read a Field, in terms of `params` and of Fields that the launcher loads before it.
Expr whenCertain(Expr field, const Plan &plan, const std::vector<Expr> &params) {
  const Expr object = field[0].is(Op::Member) ? field[0][0] : field[0];
  if (object.is(Op::Param) && (object->text.starts_with("&") || object->text == "this") && field[1].is(Op::Constant))
    return boolean(true);
  std::vector<Expr> conditions;
  for (auto read = plan.certainFields.lower_bound({field, {}});
       read != plan.certainFields.end() && read->first == field; ++read) {
    const std::vector<Expr> fields = collect(read->second, Op::Field);
    if ((fields.empty() || fields.back() < field) && std::ranges::includes(params, collect(read->second, Op::Param)) &&
        collect(read->second, Op::Unknown).empty() && collect(read->second, Op::Table).empty())
      conditions.push_back(read->second);
  }
  const auto length = [](Expr condition) { return conjunctsOf(condition).size(); };
  return conditions.empty() ? boolean(false) : std::ranges::min(conditions, {}, length);
}

Declare constantFor(Expr table, std::string name) {
  std::vector<Code> elements;
  std::ranges::transform(table->operands, std::back_inserter(elements), literal);
  const bool halves = isHalf(table[0].type()); // A half has no constant initialiser, so its bits stand in.
  if (halves)
    std::ranges::transform(table->operands, elements.begin(), [](Expr e) {
      return number(e.type() == Type::F16
                        ? __builtin_bit_cast(std::uint16_t, static_cast<_Float16>(floatValueOf(e)))
                        : __builtin_bit_cast(std::uint32_t, static_cast<float>(floatValueOf(e))) >> 16);
    });
  return {fmt::format("[[maybe_unused]] static __device__ const {}", halves ? "uint16_t" : cudaNameOf(table[0].type())),
          std::move(name),
          braces(elements),
          {number(std::ssize(elements))}};
}

} // namespace

Lowered lower(const std::vector<Variant> &variants) {
  const Plan &general = variants.back().plan;
  std::vector<Expr> all, own; // the latter are Params that the launcher makes itself
  all = expressionsOf(general.rowTables);
  for (const auto &[table, reach] : general.rowTables) {
    own.push_back(table.array);
    own.insert(own.end(), table.pitches.begin(), table.pitches.end());
  }
  for (const Variant &variant : variants) {
    std::ranges::copy(expressionsOf(variant.plan), std::back_inserter(all));
    all.push_back(variant.when);
    for (const auto &[pointer, array] : variant.plan.arrays)
      if (array.isRotating || array.isPlane || array.marked)
        own.push_back(pointer);
    for (const auto &[pitch, value] : variant.plan.pitches)
      own.push_back(pitch);
    if (const std::optional<HostLoop> &loop = variant.plan.hostLoop) {
      own.push_back(loop->steps);
      std::ranges::transform(loop->series, std::back_inserter(own), &HostLoop::Series::array);
      if (loop->grid) {
        std::ranges::transform(loop->grid->arrays, std::back_inserter(own), &HostLoop::Grid::Array::given);
        for (const HostLoop::Grid::Axis &axis : loop->grid->axes) {
          own.push_back(axis.givenEnd);
          std::ranges::copy(axis.extents | std::views::values, std::back_inserter(own));
        }
      }
    }
  }
  Lowered lowered;
  Program &program = lowered.program;
  program.name = identifierFrom(general.function);
  Names names;
  const std::vector<Expr> tables = collect(all, Op::Table);
  for (const Expr table : tables)
    program.constants.push_back(constantFor(table, names.take(table->name)));

  Writer writer(names);
  for (size_t i = 0; i < tables.size(); ++i)
    writer.bind(tables[i], isHalf(tables[i][0].type())
                               ? Code(fmt::format("reinterpret_cast<const {} *>", cudaNameOf(tables[i][0].type())))(
                                     program.constants[i].name)
                               : program.constants[i].name);
  for (const Expr param : collect(all, Op::Param))
    if (std::ranges::count(own, param) == 0) {
      const std::string name = writer.name(param->text.starts_with("&") ? param->name + "_address" : param->name);
      program.launcher.parameters.push_back(
          {variableTypeOf(param.type() == Type::Bool ? Type::I32 : param.type()), name});
      lowered.arguments.push_back(param);
      writer.bind(param, name);
    }
  const Code call = writer.declare(
      {"Call", "call", {}, {}, {quoted(general.file), number(general.site.line), roundingOf(all, general)}});
  bool rounds = false;
  walk(all, [&](Expr e) { return !(rounds |= isFloat(e.type()) && !e.is(Op::Load) && !e->operands.empty()); });
  if (rounds)
    writer.add(Perform{call.dot("requireRoundingToNearest")()});

  Dialect dialect;
  dialect.side = Side::Host;
  dialect.keepsNames = false;
  dialect.stands = [](Expr e) { return e.is(Op::Field); };
  dialect.standIn = [&](Expr field) {
    Evaluator evaluate(writer, general, {}, dialect);
    const Code object = evaluate(field[0]);
    std::vector<Code> arguments = {quoted(field->name), object, evaluate(field[1])};
    if (const Expr certain = whenCertain(field, general, lowered.arguments); !isTrue(certain))
      arguments.push_back(evaluate(certain));
    return writer.let("auto", field->name, call.dot(instance("load", field.type()).text).with(arguments));
  };
  Evaluator ofTables(writer, general, expressionsOf(general.rowTables), dialect);
  arrangeRowTables(writer, ofTables, call, general.rowTables);
  for (const Variant &variant : variants) {
    Evaluator evaluate(writer, variant.plan, expressionsOf(variant.plan), dialect);
    const auto lowerPlan = [&] {
      PlanLowering({variant.plan, program, names, writer, evaluate, call, {}, tables}).lower(variant.isTentative);
    };
    // The next variant must not load these again: a variable that is loaded twice seems to have two names.
    for (const Expr field : variant.isTentative ? collect(expressionsOf(variant.plan), Op::Field) : std::vector<Expr>{})
      evaluate(field);
    evaluate.when(
        variant.when, [&] { variant.isTentative ? writer.add(If{"true", writer.nested(lowerPlan), {}}) : lowerPlan(); },
        variants.back().isForDataScopes && !variant.isForDataScopes ? prefix("!", call.dot("inDataScope")()) : "true");
  }
  program.launcher.head = "SYSTOLE_LAUNCHER int";
  program.launcher.body = writer.finish();
  return lowered;
}

} // namespace systole
