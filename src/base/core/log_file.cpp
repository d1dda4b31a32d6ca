#include "base/core/log_file.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/dist_sink.h>
#include <spdlog/sinks/ringbuffer_sink.h>

#include "base/core/console.h"
#include "base/core/strings.h"

namespace pathvg {

struct LogFile::Sinks {
  std::shared_ptr<spdlog::sinks::ringbuffer_sink_mt> waiting = std::make_shared<spdlog::sinks::ringbuffer_sink_mt>(100);
  std::shared_ptr<spdlog::sinks::dist_sink_mt> current = std::make_shared<spdlog::sinks::dist_sink_mt>();
  spdlog::logger log{"pathvg", current};
};

LogFile::LogFile(Observer& next) : next_(&next), sinks_(std::make_unique<Sinks>()) {
  sinks_->current->add_sink(sinks_->waiting);
  sinks_->log.flush_on(spdlog::level::info);
}

LogFile::~LogFile() = default;

void LogFile::open(const fs::path& path) {
  const auto file = std::make_shared<spdlog::sinks::basic_file_sink_mt>(path.string());
  file->set_pattern("%Y-%m-%d %H:%M:%S %v");
  for (const auto& line : sinks_->waiting->last_raw()) file->log(line);
  sinks_->current->set_sinks({file});
}

void LogFile::record(LogLevel level, const std::string& message) {
  if (level != LogLevel::debug) sinks_->log.info("{}{}", prefix_of(level), printable(message));
}

void LogFile::on_log(LogLevel level, const std::string& message) {
  next_->on_log(level, message);
  record(level, message);
}

}  // namespace pathvg
