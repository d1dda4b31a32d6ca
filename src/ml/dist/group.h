#pragma once

#include <functional>
#include <memory>
#include <string>

#include "ml/tensors/tensor_map.h"

namespace pathvg::dist {

struct Connection;

/// The processes that work together. Tensors on the CPU travel by Gloo, and those on a GPU by NCCL,
/// without making the host wait. Every rank must make the same calls in the same order.
class Group {
 public:
  /// A group of one, whose collectives do nothing.
  Group() = default;
  explicit Group(std::shared_ptr<Connection> connection);

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;
  [[nodiscard]] int local_rank() const;
  [[nodiscard]] int local_size() const;
  [[nodiscard]] bool started_by_srun() const;
  /// The one rank that downloads, logs and writes.
  [[nodiscard]] bool is_main() const { return rank() == 0; }

  /// Connects the ranks over this device. Every rank must call it before any collective on that device.
  void use_device(at::Device device) const;

  // These three collectives change their tensors in place. broadcast copies the main rank's to all the others.
  void sum(const Tensor& tensor) const;
  void maximum(const Tensor& tensor) const;
  void broadcast(const TensorMap& tensors) const;

  /// Runs `make` on the main rank alone, and returns its result on every rank.
  std::string from_main(const std::function<std::string()>& make) const;
  /// Returns every rank's text, in the order of the ranks, on every rank.
  [[nodiscard]] std::vector<std::string> gather(const std::string& text) const;
  /// How many ranks on this machine, this one included, pass the same `key`.
  [[nodiscard]] int count_on_machine(const std::string& key) const;
  void barrier() const;

 private:
  friend class GradientAverager;
  std::shared_ptr<Connection> connection_;
};

}  // namespace pathvg::dist
