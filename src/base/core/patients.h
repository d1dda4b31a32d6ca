#pragma once

#include <string>

#include "base/core/csv_table.h"

namespace pathvg {

/// The columns in which tables name a patient, TCGA's and cBioPortal's among them.
inline const ColumnNames patient_columns{"patient",           "patientid",       "case",        "caseid",
                                         "subject",           "subjectid",       "participant", "participantid",
                                         "bcrpatientbarcode", "casesubmitterid", "submitterid", "patientidentifier",
                                         "patientbarcode"};

/// The patient that a slide's or an image's name gives away, in capitals: the names of TCGA, CPTAC, GTEx, CAMELYON17
/// and REG begin with one. Returns an empty string for any other name.
std::string patient_in_name(std::string_view name);

/// Whether a name is the id, or goes on from it after a dash, a dot or another mark. Letter case does not count.
bool continues_id(std::string_view id, std::string_view name);

}  // namespace pathvg
