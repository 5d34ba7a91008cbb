#pragma once

#include <vector>

#include "tpczip/config/job.hpp"
#include "tpczip/file_survey.hpp"
#include "tpczip/jobs/plan.hpp"

namespace tpczip::jobs {

struct Inputs {
  std::vector<config::Path> files;  ///< Each once. A name that was given plainly is here even if it is missing.
  bool isOnePlainName = false;
  std::vector<config::Path> dictionaries{};  ///< The files that `o2.dictionary` stands for.
};

/// Expands the job's folders, patterns and list file, and leaves its dictionaries out. Throws for one that gives no
/// file.
Inputs findInputs(const config::Job& job, const Surveyor& survey);

/// The absolute path without links, dots or a last slash, as far as it exists.
config::Path realPath(const config::Path& path);

/// The same for its folder alone, so that a link keeps its own name.
config::Path realEntry(const config::Path& path);

bool isFolder(const config::Path& path);
/// In any letter case.
bool endsIn(const config::Path& file, std::initializer_list<const char*> extensions);
inline constexpr std::initializer_list<const char*> kHdf5Endings{".h5", ".hdf5", ".hdf"};

bool hasWildcard(const config::Path& path);

/// The HDF5 and ROOT files that a pattern for archives stands for, once it is moved to the folder of their originals.
std::vector<config::Path> originalsMatching(const config::Path& pattern);

}  // namespace tpczip::jobs
