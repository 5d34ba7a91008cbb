#include <gmock/gmock.h>

#include <cstdlib>
#include <random>
#include <tuple>

#include "config/idle_keys.hpp"
#include "job_text.hpp"

namespace tpczip::config {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(JobFile, ReadsUtf8WithAnyLineEndAndRefusesUtf16) {
  using namespace std::string_literals;
  const std::string plain = "{\r\n\"output\": \"données 😀\"\n}";
  for (const std::string& text : {plain, "\xEF\xBB\xBF" + plain, "// old Mac\r{\"output\":\xC2\xA0\"données 😀\"}"s})
    EXPECT_EQ(jobFrom(text).output, "/jobs/données 😀");
  for (const std::string& text : {"\xFF\xFE{\0}\0"s, "\xFE\xFF\0{\0}"s})
    EXPECT_EQ(refusalOfText(text), "job.json: is UTF-16; save the file as UTF-8");
  EXPECT_THAT(refusalOfText("{\0}\0"s), HasSubstr("line 1: has a zero byte, so it is not UTF-8; save"));
}

TEST(JobFile, SkipsCommentsAndTrailingCommasButNotInsideText) {
  const Job job = jobFrom(R"(# it's a job
    { /* "output": "no", */ "input": ["a//b,]", "c\"#/*", ], // the "inputs"
      "storage": {"deflate_level": 3, /* last */ }, })");
  EXPECT_THAT(job.input, ElementsAre("/jobs/a//b,]", "/jobs/c\"#/*"));
  EXPECT_EQ(job.output, std::nullopt);
  EXPECT_EQ(job.storage.deflateLevel, 3);
}

TEST(JobFile, TakesValuesInAnyLetterCaseAndNumbersInQuotes) {
  const Job job = jobFrom(R"({"task": "Repack", "overwrite": True, "report": NULL, "storage": {"encoding": "ANS"},
    "compression": {"sort_order": "ZTimePad", "rejection": "b", "truncate": "FALSE", "charge_bits": " 5 ",
                    "width_bits": 2.0, "reject_qpt_b5": "12.5"},
    "simulation": {"clusters": 72E6, "seed": 18446744073709551615}, "decompression": {"sectors": ["1", 35]}})");
  EXPECT_EQ(job.task, Task::repack);
  EXPECT_EQ(job.overwrite, Overwrite::yes);
  EXPECT_EQ(job.storage.encoding, Encoding::ans);
  EXPECT_EQ(job.compression.sortOrder, SortOrder::zTimePad);
  EXPECT_EQ(job.compression.rejection, Rejection::B);
  EXPECT_FALSE(job.compression.truncate);
  EXPECT_EQ(job.compression.chargeBits, 5);
  EXPECT_EQ(job.compression.widthBits, 2);
  EXPECT_EQ(job.compression.rejectQPtB5, 12.5F);
  EXPECT_EQ(job.simulation.clusters, 72'000'000);
  EXPECT_EQ(job.simulation.seed, UINT64_MAX);
  EXPECT_THAT(job.decompression.filters.sectors.value(), ElementsAre(1, 35));
}

TEST(JobFile, TakesO2sNumbersForSortOrderAndRejection) {
  const Job job = jobFrom(R"({"compression": {"sort_order": 3, "rejection": "0"}})");
  EXPECT_EQ(job.compression.sortOrder, SortOrder::zPadTime);
  EXPECT_EQ(job.compression.rejection, Rejection::none);
  EXPECT_THAT(refusalOfText(R"({"storage": {"encoding": 1}})"), HasSubstr(R"(one of "columns", "ans", found 1)"));
}

TEST(JobFile, ExpandsHomeAndVariablesInPaths) {
  setenv("HOME", "/home/ada", 1);
  setenv("TPCZIP_RUN", "run 7", 1);
  const Job job = jobFrom(R"({"input": "~/${TPCZIP_RUN}/a,b.h5", "output": "${TPCZIP_RUN}/", "report": "/r~$x"})");
  EXPECT_THAT(job.input, ElementsAre("/home/ada/run 7/a,b.h5"));
  EXPECT_EQ(job.output.value().string(), "/jobs/run 7/");
  EXPECT_EQ(job.report, "/r~$x");
}

TEST(JobFile, NamesTheLineTheKeyAndTheCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"{\"quiet\": true,\n\n\"quiet\": true}", R"(line 3: the key "quiet" is repeated; it was first given on line 1)"},
      {"{\"storage\": {},\r\n\"storage\": {}}", R"(line 2: the key "storage" is repeated)"},
      {"{/*\n*/\"compression\": {\"charge_bits\": 17\n}}",
       "line 2: compression.charge_bits: expected a whole number from 0 to 16, found 17"},
      {R"({"compression": {"width_bits": 2.5}})", "line 1: compression.width_bits: expected a whole number"},
      {R"({"compression": {"truncate": "maybe"}})", "line 1: compression.truncate: expected true or false"},
      {R"({"compression": {"reject_qpt_b5": "nan"}})", "line 1: compression.reject_qpt_b5: expected a number"},
      {R"({"compression": {"sort_ordr": 1}})",
       R"(line 1: unknown key "compression.sort_ordr"; did you mean "compression.sort_order"?)"},
      {R"({"threads": 1})", R"(line 1: unknown key "threads"; did you mean "execution.threads"?)"},
      {R"({"decompression": {"salvage": true}})",
       R"(line 1: unknown key "decompression.salvage"; did you mean "salvage"?)"},
      {R"({"compression": 4})", "line 1: compression: expected an object"},
      {R"({"output": ["a"]})", "line 1: output: expected one value, found a list"},
      {R"({"output": {}})", "line 1: output: expected a value, found an object"},
      {R"({"output": "a\u0000b"})", R"(line 1: output: "a\u0000b" is not a path)"},
      {R"({"output": "${TPCZIP_UNSET}"})", R"(line 1: output: the environment variable "TPCZIP_UNSET" is not set)"},
      {R"({"input": [1]})", "line 1: input: expected a path in quotes, found 1"},
      {R"({"input": [["a"]]})", "line 1: input: expected a value, found a list within a list"},
      {R"({"shard": "4/4"})", "line 1: shard: expected I/N with I from 0 to N - 1"},
      {"{\"quiet\": true\n\"json\": true}", "line 2: not valid JSON"},
      {"{\"output\": \"caf\xE9\"}", "line 1: is not UTF-8"},
      {"{\n'quiet': true}", "line 2: not valid JSON: expected a number, true, false, null, or text in straight double"},
      {"{\"task\": Compress}", "line 1: not valid JSON: expected a number, true, false, null, or text in straight"},
      {std::string("{}\0{", 4), "line 1: has a zero byte"},
      {"{} /* ", "line 1: not valid JSON: invalid comment; missing closing '*/'"},
      {"[]", "line 1: a job is an object"},
      {" \n", "is empty"},
      {std::string(1'000'000, '['), "line 1: a job is an object"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(refusalOfText(text), HasSubstr("job.json: " + message));
}

TEST(JobFile, RefusesAnEndlessFile) {
  Job job;
  EXPECT_EQ(refusalOf([&] { readJobFile("/dev/zero", job); }), "/dev/zero: is over the limit of 16 MiB");
}

TEST(JobFile, GivesAJobOrAnErrorForEveryMutation) {
  const std::string clean = R"({"input": ["a", "~/${HOME}"], /* c */ "shard": "1/2", "tune": {"width_bits": [1, 2,]}})";
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text = clean;
    text[random() % text.size()] = round % 2 == 0 ? clean[random() % clean.size()] : static_cast<char>(random());
    if (round % 5 == 0) text.erase(random() % text.size(), random() % 8);
    refused += refusalOfText(text).starts_with("job.json: ") ? 1 : 0;
  }
  EXPECT_GT(refused, 2500);
  EXPECT_LT(refused, 5000);
}

TEST(Assignment, TakesPlainTextOrJson) {
  Job job = jobFrom(R"({"report": "r.json"})");
  for (const char* assignment : {"decompression.sectors=3, 4", "tune.sort_order=[time,pad]", "tune.width_bits=[1,2]",
                                 "output=123", "input=[ab].h5", "report=null", R"(storage={"encoding": "ans"})"}) {
    applyAssignment(assignment, job);
  }
  EXPECT_THAT(job.decompression.filters.sectors.value(), ElementsAre(3, 4));
  EXPECT_THAT(job.tune.sortOrder.value(), ElementsAre(SortOrder::time, SortOrder::pad));
  EXPECT_THAT(job.tune.widthBits.value(), ElementsAre(1, 2));
  EXPECT_EQ(job.output, "123");
  EXPECT_THAT(job.input, ElementsAre("[ab].h5"));
  EXPECT_EQ(job.report, std::nullopt);
  EXPECT_EQ(job.storage.encoding, Encoding::ans);
  EXPECT_EQ(refusalOf([&] { applyAssignment("quiet", job); }), R"(--set: expected KEY=VALUE, found "quiet")");
}

TEST(Implications, GiveWayToWhatTheJobSays) {
  const std::tuple<std::string, bool, Rejection> cases[] = {
      {"", false, Rejection::none},
      {R"("charge_bits": 4)", true, Rejection::none},
      {R"("width_bits": 2)", true, Rejection::none},
      {R"("truncate": false, "charge_bits": 5)", false, Rejection::none},
      {R"("charge_bits": 5, "truncate": false)", false, Rejection::none},
      {R"("reject_qpt_b5": 20)", false, Rejection::A},
      {R"("rejection": "B", "reject_qpt_b5": 9)", false, Rejection::B},
      {R"("rejection": "none", "reject_qpt_b5": 9)", false, Rejection::none}};
  for (const auto& [keys, truncate, rejection] : cases) {
    const CompressionSettings settings = jobFrom(R"({"compression": {)" + keys + "}}").compression;
    EXPECT_EQ(settings.truncate, truncate) << keys;
    EXPECT_EQ(settings.rejection, rejection) << keys;
  }
}

TEST(IdleKeys, AreNamedWithTheirCause) {
  const std::pair<std::string, std::string> cases[] = {
      {R"("task": "import", "compression": {"truncate": true, "model": "helix", "verify": true})",
       "compression.model, compression.truncate: have no effect on import"},
      {R"("task": "repack", "compression": {"charge_bits": 4})", "compression.charge_bits: has no effect on repack"},
      {R"("decompression": {"qtot_cut": 9, "sectors": null})", "decompression.qtot_cut: has no effect on compress"},
      {R"("compression": {"find_tracks": true, "track_model": false})",
       "compression.find_tracks: has no effect without compression.track_model"},
      {R"("compression": {"sort_order": "pad", "differences": false})",
       "compression.sort_order: has no effect without compression.differences"},
      {R"("compression": {"width_bits": 2, "truncate": false})",
       "compression.width_bits: has no effect without compression.truncate"},
      {R"("compression": {"reject_qpt_b5": 9, "rejection": "none"})",
       "compression.reject_qpt_b5: has no effect without a rejection"},
      {R"("o2": {"variant": "no-clamps"})", "o2.variant: has no effect without O2's track model"},
      {R"("task": "tune", "compression": {"charge_bits": 5, "reject_qpt_b5": 9})",
       "compression.charge_bits: has no effect unless tune.charge_bits is null"}};
  for (const auto& [keys, message] : cases)
    EXPECT_THAT(describeIdleKeys(jobFrom("{" + keys + "}")), ElementsAre(message));
}

TEST(JobChecks, NameWhatIsMissingOrContradictory) {
  const auto check = [](const std::string& text) { return refusalOf([&] { checkJob(jobFrom(text)); }); };
  EXPECT_THAT(check(R"({"output": "b"})"), HasSubstr("input: compress needs"));
  EXPECT_THAT(check(R"({"input": "a"})"), HasSubstr("output: compress needs"));
  EXPECT_EQ(check(R"({"task": "verify", "input": "a"})"), "accepted");
  EXPECT_THAT(check(R"({"task": "tune", "input": "a", "tune": {"rejection": []}})"), HasSubstr("tune.rejection"));
  EXPECT_THAT(check(R"({"task": "decompress", "input": "a", "output": "b",
                        "decompression": {"with_tracks": true, "qmax_cut": 0}})"),
              HasSubstr("with_tracks: cannot be used with a cut on charge"));
}

}  // namespace
}  // namespace tpczip::config
