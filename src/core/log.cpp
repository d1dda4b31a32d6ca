#include "pathvg/core/log.h"

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/ringbuffer_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

namespace pathvg {
namespace {

/// "warning: " or "error: ", and nothing before ordinary lines.
class SeverityPrefix final : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/, spdlog::memory_buf_t& line) override {
    if (message.level >= spdlog::level::warn) {
      line.append(std::string_view(message.level == spdlog::level::warn ? "warning: " : "error: "));
    }
  }
  [[nodiscard]] std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<SeverityPrefix>();
  }
};

spdlog::sink_ptr with_pattern(spdlog::sink_ptr sink, const std::string& pattern) {
  auto formatter = std::make_unique<spdlog::pattern_formatter>();
  formatter->add_flag<SeverityPrefix>('*').set_pattern(pattern);
  sink->set_formatter(std::move(formatter));
  return sink;
}

const std::shared_ptr<spdlog::sinks::ringbuffer_sink_mt>& earlier_lines() {
  static const auto sink = std::make_shared<spdlog::sinks::ringbuffer_sink_mt>(100);
  return sink;
}

spdlog::logger make_logger() {
  // On a terminal a line first wipes the progress bar that it replaces.
  const std::string pattern = ::isatty(STDERR_FILENO) != 0 ? "\r\033[K%*%v" : "%*%v";
  spdlog::logger log("pathvg",
                     {with_pattern(std::make_shared<spdlog::sinks::stderr_sink_mt>(), pattern), earlier_lines()});
  log.flush_on(spdlog::level::info);
  return log;
}

}  // namespace

spdlog::logger& logger() {
  static spdlog::logger log = make_logger();
  return log;
}

void log_to_file(const fs::path& path) {
  const auto file =
      with_pattern(std::make_shared<spdlog::sinks::basic_file_sink_mt>(path.string()), "%Y-%m-%d %H:%M:%S %*%v");
  for (const auto& line : earlier_lines()->last_raw()) file->log(line);
  logger().sinks().push_back(file);
}

}  // namespace pathvg
