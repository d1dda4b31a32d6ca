#include "ml/dist/attempt.h"

#include <torch/csrc/distributed/c10d/PrefixStore.hpp>

#include <numeric>
#include <thread>

#include "base/core/fail.h"
#include "base/core/progress.h"

namespace pathvg::dist {
namespace {

/// Makes a name from a counter in the store. The counter only grows, so no name is repeated, even across restarts.
std::string unused_name(c10d::Store& store) { return std::to_string(store.add("names", 1)); }

/// Names this attempt on rank 0, and answers each rank's latest request for the name until all have confirmed it. A
/// request left by a rank of an earlier attempt does no harm, since its answer is never read.
std::string announce_attempt(const RankInfo& info, c10d::Store& store) {
  std::string attempt = unused_name(store);
  std::vector<int> missing(info.size - 1);
  std::iota(missing.begin(), missing.end(), 1);
  for (const Stopwatch waited; !missing.empty(); std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    if (waited.seconds() > static_cast<double>(info.timeout.count()))
      fail("rank {} never arrived in {} s", fmt::join(missing, ", rank "), info.timeout.count());
    for (const int rank : missing) {
      const std::string request = fmt::format("request/{}", rank);
      if (store.check({request})) store.set("answer/" + store.get_to_str(request), attempt);
    }
    std::erase_if(missing, [&](int rank) { return store.check({fmt::format("confirmed/{}/{}", attempt, rank)}); });
  }
  return attempt;
}

std::string ask_for_attempt(const RankInfo& info, c10d::Store& store) try {
  const std::string request = unused_name(store);
  store.set(fmt::format("request/{}", info.rank), request);
  std::string attempt = store.get_to_str("answer/" + request);
  store.set(fmt::format("confirmed/{}/{}", attempt, info.rank), "yes");
  return attempt;
} catch (const c10::Error&) {
  fail("rank 0 never arrived in {} s", info.timeout.count());
}

}  // namespace

Store store_of_this_attempt(const RankInfo& info, const Store& store) {
  const std::string attempt = info.rank == 0 ? announce_attempt(info, *store) : ask_for_attempt(info, *store);
  return c10::make_intrusive<c10d::PrefixStore>("attempt/" + attempt, store);
}

}  // namespace pathvg::dist
