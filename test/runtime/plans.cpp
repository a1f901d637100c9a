// The choice among plans: on a clock of the test's own, and then with events, threads and captures.
#include "../../runtime/src/plans/record.h"
#include "check.h"

#include <systole/device/common/cells.cuh>
#include <systole/plans.h>

#include <limits>
#include <thread>
#include <tuple>

namespace {

using namespace systole;
using detail::PlanRecord;

const std::initializer_list<Plan> kPlans = {
    {Plan::Fused, 0, 0, 10}, {Plan::Stationary, 0, 0, 7}, {Plan::Parallel, 0, 0}};

/// Runs calls of a time loop, whose results come in only at the end of each call.
struct Program {
  PlanRecord record;
  std::vector<double> actual;
  double seconds = 0;
  std::vector<Index> stepsOf = {0, 0, 0};
  int legs = 0;

  void call(Index steps) {
    std::vector<int> trials;
    legs = 0;
    for (Index done = 0; done < steps; ++legs) {
      const PlanRecord::Decision decision = record.decide(done, steps);
      CHECK(decision.steps > 0 && done + decision.steps <= steps);
      if (decision.reason == PlanRecord::Decision::OnTrial)
        trials.push_back(decision.plan);
      seconds += actual[decision.plan] * static_cast<double>(decision.steps);
      stepsOf[decision.plan] += decision.steps;
      done += decision.steps;
    }
    for (const int plan : trials)
      record.note(plan, actual[plan]);
  }
  int best() const { return record.bestSoFar(0, 1).plan; }
};

void startsWithThePrediction() {
  CHECK(PlanRecord({2e-6, 1e-6, 3e-6}, kPlans).decide(0, 1000).plan == 1);
  CHECK(PlanRecord({1e-6, 0.99e-6, 3e-6}, kPlans).decide(0, 1000).plan == 0);
}

void overrulesAWrongPrediction() {
  for (const Index steps : {1, 20, 1000}) {
    Program program = {{{1e-5, 2e-5, 8e-5}, kPlans}, {2e-3, 1e-3, 1e-4}};
    for (int i = 0; i < 12; ++i)
      program.call(steps);
    CHECK(program.best() == 2 && program.legs == 1);
  }
}

void seesThroughTheNoiseOfShortCalls() {
  Program program = {{{5e-6, 1, 6e-6}, kPlans}, {}};
  for (int i = 0; i < 40; ++i) {
    const double noise = program.stepsOf[2] < 5 ? 4e-6 : 0;
    program.actual = {7e-6, 1, 5e-6 + noise};
    program.call(1);
  }
  CHECK(program.best() == 2);
}

void losesLittleToTrials() {
  const std::vector<double> times = {1e-3, 1.9e-3, 3.5e-3};
  for (const auto &[calls, steps] : {std::tuple(1, 500), {10, 50}, {100, 10}, {1000, 1}}) {
    Program program = {{times, kPlans}, times};
    for (int i = 0; i < calls; ++i)
      program.call(steps);
    CHECK(program.best() == 0 && program.seconds < 1.1 * times[0] * calls * steps);
  }
}

void leavesHopelessPlansAlone() {
  Program program = {{{1e-5, std::numeric_limits<double>::infinity(), 1e-4}, kPlans}, {1e-5, 1e-6, 1e-4}};
  for (int i = 0; i < 100; ++i)
    program.call(1000);
  CHECK(program.stepsOf[1] == 0 && program.stepsOf[2] == 0 && program.legs == 1);
}

__global__ void spin(int *out, int rounds) {
  for (volatile int i = 0; i < rounds; i = i + 1)
    *out = i;
}

/// Its second plan is far faster than predicted.
int run(int *out, Index cells, Timing timing = Timing::Timed) {
  static Place place;
  Call call(__FILE__, __LINE__);
  Leg leg(call);
  const int plan =
      leg.choose(place, Cells<1>{{{0, cells}}}, {{Plan::Sweeps, 0, 1000}, {Plan::Parallel, 0, 2000}}, timing);
  call.launch("test", spin, dim3(1), Block(), out, plan == 0 ? 3000000 : 1);
  return plan;
}

int settled(Index cells, Timing timing) {
  cudaStream_t stream = nullptr;
  int *out = nullptr, plan = 0;
  CHECK(cudaStreamCreate(&stream) == cudaSuccess && cudaMalloc(&out, sizeof *out) == cudaSuccess);
  systole_set_stream(stream);
  for (int i = 0; i < 12; ++i) {
    plan = run(out, cells, timing);
    CHECK(cudaStreamSynchronize(stream) == cudaSuccess && cudaGetLastError() == cudaSuccess);
  }

  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal) == cudaSuccess);
  CHECK(run(out, cells, timing) == plan && run(out, cells + 100, timing) == 0);
  CHECK(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  cudaGraphDestroy(graph), cudaFree(out), cudaStreamDestroy(stream);
  systole_set_stream(nullptr);
  return plan;
}

void forgetsOldSizes() {
  static Place other;
  for (Index cells = 1; cells <= 5000; ++cells) {
    Call call(__FILE__, __LINE__);
    Leg(call).choose(other, Cells<1>{{{0, cells}}}, {{Plan::Sweeps, 0, 1000}, {Plan::Parallel, 0, 2000}});
  }
  int out = 0;
  CHECK(run(&out, 1) == 0 && cudaDeviceSynchronize() == cudaSuccess);
}

} // namespace

int main() {
  startsWithThePrediction();
  overrulesAWrongPrediction();
  seesThroughTheNoiseOfShortCalls();
  losesLittleToTrials();
  leavesHopelessPlansAlone();

  CHECK(settled(1, Timing::Timed) == 1 && settled(2, Timing::Predicted) == 0);
  std::vector<std::thread> threads;
  threads.reserve(3);
  for (int i = 0; i < 3; ++i)
    threads.emplace_back([] { CHECK(settled(1, Timing::Timed) == 1); });
  for (std::thread &thread : threads)
    thread.join();
  forgetsOldSizes();
}
