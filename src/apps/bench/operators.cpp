#include "apps/bench/operators.h"

#include <ATen/core/Tensor.h>
#include <ATen/record_function.h>
#include <c10/util/ScopeExit.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "base/core/progress.h"

namespace pathvg::bench {
namespace {

/// An operator that is running.
struct Call : at::ObserverContext {
  Call* caller = nullptr;
  std::string name;
  Stopwatch watch;
  double inner_seconds = 0;
  bool has_inner_flops = false;
  double flops_per_output = 0;
  double flops = 0;
};

// RecordFunction takes plain functions, so their state is global.
thread_local Call* current_call = nullptr;
std::mutex costs_mutex;
std::map<std::string, OperatorCost> costs;

void count_flops(std::string_view name, at::ArrayRef<const c10::IValue> inputs, Call& call) {
  const auto size = [&](size_t input, int64_t axis) {
    return static_cast<double>(inputs[input].toTensor().size(axis));
  };
  const auto all = [&](size_t input) { return static_cast<double>(inputs[input].toTensor().numel()); };
  if (name == "aten::mm" || name == "aten::bmm" || name == "mkldnn::_linear_pointwise") {
    call.flops_per_output = 2 * size(0, -1);
  } else if (name == "aten::addmm") {
    call.flops_per_output = 2 * size(1, -1);
  } else if (name == "aten::convolution" || name.starts_with("mkldnn::_convolution_pointwise")) {
    const size_t weight = name.ends_with('_') ? 2 : 1;  // The in-place form takes the residual first.
    call.flops_per_output = 2 * all(weight) / size(weight, 0);
  } else if (name == "aten::convolution_backward") {
    const auto wanted = inputs.back().toBoolList();
    call.flops = 2 * all(0) * all(2) / size(2, 0) * (static_cast<int>(wanted.get(0)) + static_cast<int>(wanted.get(1)));
  } else if (name.starts_with("aten::_scaled_dot_product_")) {
    call.flops = name.ends_with("backward") ? 8 * all(1) * size(2, -2) : 4 * all(0) * size(1, -2);
  }
}

std::unique_ptr<at::ObserverContext> enter_operator(const at::RecordFunction& function) {
  auto call = std::make_unique<Call>();
  call->caller = std::exchange(current_call, call.get());
  call->name = function.name();
  // A copy is listed under the operator that asked for it, looking past clone and contiguous.
  const Call* asker = call->caller;
  while (asker != nullptr && asker->caller != nullptr &&
         (asker->name == "aten::clone" || asker->name == "aten::contiguous"))
    asker = asker->caller;
  if (call->name == "aten::copy_" && asker != nullptr) call->name += " in " + asker->name;
  count_flops(function.name(), function.inputs(), *call);
  return call;
}

void leave_operator(const at::RecordFunction& function, at::ObserverContext* context) {
  Call& call = static_cast<Call&>(*context);
  const double seconds = call.watch.seconds();
  if (call.flops_per_output > 0 && !function.outputs().empty())
    call.flops = call.flops_per_output * static_cast<double>(function.outputs()[0].toTensor().numel());
  current_call = call.caller;
  if (call.caller != nullptr) {
    call.caller->inner_seconds += seconds;
    call.caller->has_inner_flops |= call.has_inner_flops || call.flops > 0;
  }
  const std::scoped_lock lock(costs_mutex);
  OperatorCost& cost = costs[call.name];
  cost.name = call.name;
  cost.seconds += seconds - call.inner_seconds;
  // Only the innermost operator's FLOPs count, because autocast calls an operator again from within itself.
  if (!call.has_inner_flops) cost.flops += call.flops;
}

}  // namespace

std::vector<OperatorCost> profile_operators(const std::function<void()>& work) {
  costs.clear();
  const auto handle = at::addThreadLocalCallback(
      at::RecordFunctionCallback(enter_operator, leave_operator).needsInputs(true).needsOutputs(true));
  const auto remove = c10::make_scope_exit([&] { at::removeCallback(handle); });
  work();
  std::vector<OperatorCost> sorted;
  for (const auto& entry : costs) sorted.push_back(entry.second);
  std::ranges::sort(sorted, std::greater(), &OperatorCost::seconds);
  return sorted;
}

}  // namespace pathvg::bench
