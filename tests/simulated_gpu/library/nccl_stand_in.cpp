#include "device_memory.h"
#include "ml/dist/connection.h"

namespace simulated_gpu {
namespace {

/// Takes only the tensors that NCCL takes, and sends their memory over Gloo before it returns.
class NcclStandIn final : public c10d::Backend {
 public:
  explicit NcclStandIn(c10::intrusive_ptr<c10d::Backend> gloo)
      : Backend(gloo->getRank(), gloo->getSize()), gloo_(std::move(gloo)) {}

  const std::string getBackendName() const override { return "nccl"; }
  void eagerConnectSingleDevice(Device device) override { use(device.index()); }

  c10::intrusive_ptr<c10d::Work> allreduce(std::vector<Tensor>& tensors,
                                           const c10d::AllreduceOptions& options) override {
    std::vector<Tensor> views = on_host(tensors);
    gloo_->allreduce(views, options)->wait();
    return c10::make_intrusive<Finished>(tensors);
  }

  c10::intrusive_ptr<c10d::Work> broadcast(std::vector<Tensor>& tensors,
                                           const c10d::BroadcastOptions& options) override {
    std::vector<Tensor> views = on_host(tensors);
    gloo_->broadcast(views, options)->wait();
    return c10::make_intrusive<Finished>(tensors);
  }

 private:
  struct Finished final : c10d::Work {
    explicit Finished(const std::vector<Tensor>& tensors) { future->markCompleted(tensors); }
    bool wait(std::chrono::milliseconds) override { return true; }
    c10::intrusive_ptr<c10::ivalue::Future> getFuture() override { return future; }

    c10::intrusive_ptr<c10::ivalue::Future> future =
        c10::make_intrusive<c10::ivalue::Future>(c10::ListType::ofTensors());
  };

  [[nodiscard]] std::vector<Tensor> on_host(const std::vector<Tensor>& tensors) const {
    TORCH_CHECK(tensors.size() == 1 && tensors[0].device() == getBoundDeviceId(),
                "NCCL needs one tensor, on the GPU that it is bound to");
    TORCH_CHECK(tensors[0].is_contiguous(tensors[0].suggest_memory_format()), "NCCL needs a contiguous tensor");
    return {tensor_over(twin_of(tensors[0].storage()), tensors[0])};
  }

  c10::intrusive_ptr<c10d::Backend> gloo_;
};

c10::intrusive_ptr<c10d::Backend> make_stand_in(const pathvg::dist::Connection& connection,
                                                const pathvg::dist::Store& /*keys*/) {
  return c10::make_intrusive<NcclStandIn>(connection.host->getDefaultBackend());
}

}  // namespace
}  // namespace simulated_gpu

extern "C" pathvg::dist::GpuBackendMaker* pathvg_gpu_backend() { return simulated_gpu::make_stand_in; }
