#include "serve/open_files.hpp"

#include <malloc.h>

#include <optional>
#include <utility>

#include "serve/parcel.hpp"
#include "tpczip/config/job_reader.hpp"

namespace tpczip::app {
namespace {

std::filesystem::path pathOfHeld(const Descriptor& held) { return "/proc/self/fd/" + std::to_string(held.number()); }

bool leadsToHeld(const std::filesystem::path& path, const Descriptor& held) {
  std::error_code gone;
  return std::filesystem::equivalent(path, pathOfHeld(held), gone);
}

ClusterReaderOptions readerOptionsOf(const nlohmann::json& file, unsigned threads) {
  config::Job job;
  config::readJobText(file.at("keys").get<std::string>(), "/dev/stdin", {}, job);
  ClusterReaderOptions options{.source = sourceOptionsOf(job),
                               .o2Variant = config::variantNamedBy(job.o2Variant),
                               .acceptInexact = job.acceptInexact};
  options.source.io.threads = threads;
  options.source.io.fillUnwritten = job.fillUnwritten;
  for (const nlohmann::json& path : file.at("dictionaries"))
    options.source.dictionaries.emplace_back(nameFromJson(path));
  return options;
}

}  // namespace

// By its name if it still has that, since its links start at its folder.
OpenFiles::OpenFile OpenFiles::open(const nlohmann::json& file, Descriptor held) {
  ClusterReaderOptions options = readerOptionsOf(file, threads_);
  options.memory = memory_;
  options.buffers = buffers_;
  options.source.io.warn = [this](const std::string& text) { warnings_.push_back(text); };
  const auto written = std::filesystem::last_write_time(pathOfHeld(held));
  std::filesystem::path path = nameFromJson(file.at("path"));
  std::optional<ClusterReader> reader;
  if (leadsToHeld(path, held)) reader.emplace(path, options);
  if (!reader || !leadsToHeld(path, held)) reader.emplace(path = pathOfHeld(held), options);
  return {std::move(held), written, std::move(path), std::move(*reader)};
}

ClusterReader& OpenFiles::readerFor(const nlohmann::json& file, Descriptor held) {
  const int id = file.at("id");
  // HDF5 does not know the folder of a file that has lost its name, but it also follows links from the current one.
  const std::filesystem::path name = nameFromJson(file.at("path"));
  std::error_code gone;
  if (!leadsToHeld(name, held)) std::filesystem::current_path(name.parent_path(), gone);
  if (files_.contains(id) && !leadsToHeld(files_.at(id).path, held)) close(id);
  if (!files_.contains(id)) {
    // HDF5 would give a new reader what an earlier one has cached of the same file.
    std::erase_if(files_, [](const auto& other) {
      return std::filesystem::last_write_time(pathOfHeld(other.second.held)) != other.second.written;
    });
    files_.emplace(id, open(file, std::move(held)));
  }
  if (lastRead_ != id) dropReadAhead();
  lastRead_ = id;
  warnings_.clear();
  return files_.at(id).reader;
}

void OpenFiles::close(int id) { files_.erase(id); }

void OpenFiles::dropReadAhead() {
  const std::optional<int> id = std::exchange(lastRead_, std::nullopt);
  if (!id || !files_.contains(*id)) return;
  FrameSource& source = files_.at(*id).reader.source();
  source.expect({});
  source.expect(source.info().frames);
}

void OpenFiles::releaseMemory() {
  dropReadAhead();
  buffers_.release();
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace tpczip::app
