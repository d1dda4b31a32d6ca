#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/core/files.h"

namespace pathvg::reports {

/// A slide's report or label.
struct SlideReport {
  std::string id;  ///< As the file gives it, which is usually the name of the slide's file.
  std::string text;
  /// The one that the id gives away, as TCGA's and REG's do, or else the file's own. Without either, the slide is taken
  /// to be the only one of its patient.
  std::string patient = {};
  bool is_of_patient = false;  ///< Whether the file names no slides, so that `id` is the patient's.
  std::string split = {};      ///< train, val or test, if the file says.
};

/// What slides are matched by: the id in lower case, without folders and without the extension of a slide, an image or
/// a file of features. Any other dot stays, since TCGA's names have one in the middle.
std::string slide_key(std::string_view id);

/// As in SlideReport. `stated` is what a file says, and may be empty.
std::string patient_of(const std::string& id, const std::string& stated);

/// Reads a JSON array of {"id", "report"}, or a CSV table with columns for the slide and for its label or report.
/// Either may also name the patient. `label_column` is empty unless the user chose one. Refuses two different reports
/// for one slide.
std::vector<SlideReport> read_reports(const fs::path& path, const std::string& label_column = "");

/// Writes a submission to REG.
void write_reports(const fs::path& path, std::span<const SlideReport> reports);

}  // namespace pathvg::reports
