#include "ml/dist/group.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <ATen/ops/zeros.h>
#include <unistd.h>

#include <array>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "ml/dist/connection.h"
#include "ml/tensors/raw_bytes.h"

namespace pathvg::dist {
namespace {

void finish(const c10::intrusive_ptr<c10d::Work>& work) {
  try {
    work->wait();
  } catch (const std::exception& error) {
    throw LostContact(plain_message(error));
  }
}

void reduce(const Connection& connection, const Tensor& tensor, c10d::ReduceOp::RedOpType operation) {
  std::vector<Tensor> tensors{tensor};
  c10d::AllreduceOptions options;
  options.reduceOp = operation;
  finish(connection.group_for(tensor)->allreduce(tensors, options));
}

}  // namespace

Group::Group(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}

int Group::rank() const { return connection_ ? connection_->info.rank : 0; }
int Group::size() const { return connection_ ? connection_->info.size : 1; }
int Group::local_rank() const { return connection_ ? connection_->info.local_rank : 0; }
int Group::local_size() const { return connection_ ? connection_->info.local_size : 1; }

bool Group::started_by_srun() const { return connection_ && connection_->info.started_by_srun; }

void Group::use_device(at::Device device) const {
  if (!connection_) return;
  const Tensor on_gpus = at::full({1}, device.is_cuda() ? 1 : 0, at::kLong);
  sum(on_gpus);
  // The remainder is 0 only if all the ranks have a GPU, or none has.
  if (const auto count = on_gpus.item<int64_t>(); count % size() != 0)
    refuse("only {} of the {} ranks have a GPU", count, size());
  if (device.is_cuda()) connection_->add_gpu(device);
  log_info("{} ranks over {}", size(), device.is_cuda() ? "NCCL" : "Gloo");
}

void Group::sum(const Tensor& tensor) const {
  if (connection_) reduce(*connection_, tensor, c10d::ReduceOp::SUM);
}

void Group::maximum(const Tensor& tensor) const {
  if (connection_) reduce(*connection_, tensor, c10d::ReduceOp::MAX);
}

void Group::broadcast(const TensorMap& tensors) const {
  if (!connection_) return;
  for (const auto& [name, tensor] : tensors) {
    std::vector<Tensor> one{tensor.detach()};
    finish(connection_->group_for(tensor)->broadcast(one));
  }
}

std::string Group::from_main(const std::function<std::string()>& make) const {
  std::string text = is_main() ? make() : "";
  if (!connection_) return text;
  // The other ranks' texts are empty, so the maximum tells them the length of the main rank's.
  const Tensor length = at::full({1}, std::ssize(text), at::kLong);
  maximum(length);
  const Tensor bytes = at::empty({length.item<int64_t>()}, at::kByte);
  std::ranges::copy(text, static_cast<char*>(bytes.data_ptr()));
  if (bytes.numel() > 0) broadcast({{"text", bytes}});
  return std::string(tensors::bytes_of(bytes));
}

std::vector<std::string> Group::gather(const std::string& text) const {
  // Each rank fills in its own part and leaves zeros elsewhere, so that a sum gathers them.
  const Tensor lengths = at::zeros({size()}, at::kLong);
  lengths[rank()] = std::ssize(text);
  sum(lengths);
  const Tensor bytes = at::zeros({lengths.sum().item<int64_t>()}, at::kByte);
  const std::vector<Tensor> parts = bytes.split_with_sizes({lengths.data_ptr<int64_t>(), static_cast<size_t>(size())});
  std::ranges::copy(text, static_cast<char*>(parts[rank()].data_ptr()));
  if (bytes.numel() > 0) sum(bytes);
  std::vector<std::string> texts;
  for (const Tensor& part : parts) texts.emplace_back(tensors::bytes_of(part));
  return texts;
}

int Group::count_on_machine(const std::string& key) const {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  const std::string own = host.data() + key;
  return std::min(local_size(), static_cast<int>(std::ranges::count(gather(own), own)));
}

/// No rank can finish a sum before every rank has joined it, which makes it a barrier.
void Group::barrier() const { sum(at::zeros({1})); }

}  // namespace pathvg::dist
