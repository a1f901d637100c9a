#include "Pass.h"

#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

/// Where a pass must write an output, so as not to overwrite what it reads.
Code targetOf(const Host &host, const TimeLoop &loop, const Rim &rim, const Buffer &buffer, const Code &depth) {
  const auto isOutput = [&](Expr array) {
    return std::ranges::any_of(rim.buffers, [&](const Buffer &b) { return b.array == array && !b.stored.empty(); });
  };
  const std::string method = instance("replace", buffer.type).text;
  for (size_t i = 0; i < loop.rings.size(); ++i) {
    const std::vector<Expr> &roles = loop.repeat.rings[i].roles;
    unsigned read = 0;
    for (size_t role = 0; role < roles.size(); ++role)
      read |= isOutput(roles[role]) ? 1U << role : 0;
    if (const auto role = std::ranges::find(roles, buffer.array); role != roles.end())
      return loop.rings[i].dot(method)(labelled("role", role - roles.begin()), depth,
                                       labelled("read", fmt::format("{:#b}", read)));
  }
  return host.arrays.at(buffer.array).dot(method)(labelled("reads", "true"));
}

PassArguments findTargets(Host &host, const TimeLoop &loop, const Rim &rim, const Code &depth) {
  const NestLoop &steps = loop.repeat.loop;
  PassArguments arguments = {{}, &loop.repeat};
  // Finding the targets moves the arrays, so where they were is noted first.
  arguments.arrays = host.arrays;
  for (const Buffer &buffer : rim.buffers)
    arguments.arrays[buffer.array] =
        host.writer.let("View", buffer.array->name + "_before", host.arrays.at(buffer.array).dot("view")());
  arguments.firstStep = steps.descending ? infix(host.evaluate(steps.counter[1] - index(1)), "-", loop.done)
                                         : infix(host.evaluate(steps.counter[0]), "+", loop.done);
  for (const Buffer &buffer : rim.buffers)
    if (!buffer.stored.empty())
      arguments.targets[buffer.array] =
          host.writer.let("auto", buffer.array->name + "_target", targetOf(host, loop, rim, buffer, depth));
  return arguments;
}

} // namespace

void forEachRun(Writer &writer, const Code &deepest, const std::function<Code(Code)> &plan,
                const std::function<void(const Code &)> &body) {
  const Code passes = writer.name("passes");
  writer.add(For{Declare{"Passes", passes.text, plan(deepest)}, infix(passes.dot("count"), ">", "0"),
                 infix(passes, "=", plan(plus(passes.dot("depth"), -1))), kUnrollAsUsual,
                 writer.nested([&] { body(passes); })});
}

For forEachPass(Host &host, const TimeLoop &loop, const Fusion &fusion, const Code &passes, StepReducer *reducer,
                const std::function<void(PassArguments)> &launch) {
  Writer &writer = host.writer;
  const Code pass = writer.name("pass"), depth = passes.dot("depth");
  Block body = writer.nested([&] {
    const PassArguments arguments = findTargets(host, loop, fusion.rim, depth);
    launch(arguments);
    if (reducer)
      reducer->finish(arguments.firstStep, depth);
    for (const Code &ring : loop.rings)
      writer.add(Perform{ring.dot("turn")(depth)});
    writer.add(Assign{loop.done, infix(loop.done, "+", depth)});
  });
  return {Declare{"Index", pass.text, "0"}, infix(pass, "<", passes.dot("count")), prefix("++", pass), kUnrollAsUsual,
          std::move(body)};
}

} // namespace systole
