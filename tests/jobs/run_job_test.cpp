#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "tpczip/jobs.hpp"

namespace tpczip::test {
namespace {

using jobs::FileStatus;
using jobs::JobStatus;
using testing::ElementsAre;
using testing::HasSubstr;

class RunJob : public testing::Test {
 protected:
  RunJob() {
    for (const std::string name : {"a", "b"})
      run(R"({"task": "simulate", "simulation": {"clusters": 2000, "frames": 3}, "output": "in/)" + name + ".h5\"}");
  }
  ~RunJob() override { std::filesystem::remove_all(folder); }

  jobs::Report run(const std::string& text, const jobs::Listener& listener = {}) {
    config::Job job;
    config::readJobText(text, "the job", folder, job);
    return jobs::runJob(job, listener);
  }

  /// The hidden ones too.
  [[nodiscard]] std::set<std::string> outputs() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder / "out")) names.insert(entry.path().filename());
    return names;
  }

  static std::vector<FileStatus> statusesOf(const jobs::Report& report) {
    std::vector<FileStatus> statuses(report.files.size());
    for (const jobs::FileReport& ended : report.files) statuses.at(ended.file.index) = ended.result.status;
    return statuses;
  }

  const std::filesystem::path folder = testing::TempDir() + "tpczip-run-job-" + std::to_string(getpid());
  const std::string compressAll = R"({"input": "in", "output": "out"})";
};

TEST_F(RunJob, TellsItsListenerAndPrintsNothing) {
  std::vector<std::string> heard;
  std::vector<double> shares;
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const jobs::Report report =
      run(R"({"input": "in", "output": "out", "simulation": {"seed": 2}, "execution": {"part_clusters": 2000}})",
          {.warn = [&](const std::string& text) { heard.push_back(text); },
           .progress = [&](const jobs::Progress& progress) { shares.push_back(progress.share); },
           .fileEnded = [&](const jobs::FileReport& ended) { heard.push_back(ended.file.output.filename()); }});
  const jobs::Report inspected = run(R"({"task": "inspect", "input": "out/a.h5"})");
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");

  EXPECT_EQ(report.status, JobStatus::done);
  EXPECT_THAT(heard, ElementsAre(HasSubstr("simulation.seed"), "a.h5", "b.h5"));
  EXPECT_TRUE(std::ranges::is_sorted(shares) && shares.size() > 2 && shares.back() == 1);
  EXPECT_EQ(report.files.at(1).result.frames.at(2).clusters.input, 2000U);
  EXPECT_THAT(report.json, HasSubstr(R"("status": "done")"));
  EXPECT_THAT(inspected.files.at(0).result.findings.json, HasSubstr(report.files.at(0).result.frames.at(0).digest));
  EXPECT_EQ(run(R"({"task": "verify", "input": "out", "against": "in"})").status, JobStatus::done);
}

TEST_F(RunJob, BadFileFailsAloneAndWrongJobThrows) {
  std::ofstream(folder / "in/a.h5") << "not HDF5";
  const jobs::Report report = run(compressAll);
  EXPECT_EQ(report.status, JobStatus::failed);
  EXPECT_THAT(statusesOf(report), ElementsAre(FileStatus::failed, FileStatus::done));
  EXPECT_THAT(report.files.at(0).result.errors, ElementsAre(HasSubstr("in/a.h5: ")));
  EXPECT_THAT(outputs(), ElementsAre("b.h5"));
  EXPECT_THAT([&] { run(R"({"input": "in"})"); }, testing::ThrowsMessage<Error>(HasSubstr("needs an output")));
}

TEST_F(RunJob, CancelledAtAnyPointLeavesOnlyWholeOutputsAndCanGoOn) {
  int nAsked = 0;
  run(compressAll, {.cancelled = [&] { return ++nAsked < 0; }});
  std::set<std::size_t> countsOfEnded;
  for (int question = 1; question <= nAsked; question += nAsked / 16 + 1) {
    for (const std::string& name : outputs()) std::filesystem::remove(folder / "out" / name);
    int left = question;
    const jobs::Report report = run(compressAll, {.cancelled = [&] { return --left <= 0; }});
    ASSERT_EQ(report.status, JobStatus::stopped);
    EXPECT_EQ(outputs().size(), report.files.size());
    countsOfEnded.insert(report.files.size());
  }
  EXPECT_THAT(countsOfEnded, ElementsAre(0U, 1U));
  EXPECT_THAT(statusesOf(run(compressAll)), ElementsAre(FileStatus::skipped, FileStatus::done));
}

TEST_F(RunJob, PassesOnWhatItsListenerThrows) {
  const auto refuse = [](const jobs::Progress&) { throw std::range_error("enough"); };
  EXPECT_THROW(run(compressAll, {.progress = refuse}), std::range_error);
  EXPECT_THAT(outputs(), testing::IsEmpty());
}

}  // namespace
}  // namespace tpczip::test
