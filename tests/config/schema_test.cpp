#include <fstream>
#include <nlohmann/json.hpp>

#include "config/idle_keys.hpp"
#include "config/job_json.hpp"
#include "job_text.hpp"

namespace tpczip::config {
namespace {

using Json = nlohmann::ordered_json;

/// The schema's rule for each key, by the key's JSON pointer.
std::map<std::string, Json> rulesOfSchema() {
  const Json properties = Json::parse(std::ifstream("config/job.schema.json")).at("properties");
  std::map<std::string, Json> rules;
  for (const auto& [name, rule] : properties.items()) {
    if (rule.contains("properties")) {
      for (const auto& [key, inner] : rule["properties"].items()) rules[("/" + name).append("/").append(key)] = inner;
    } else if (name != "$schema") {
      rules["/" + name] = rule;
    }
  }
  return rules;
}

std::string jobWith(const std::string& pointer, const Json& value) {
  Json job;
  job[Json::json_pointer(pointer)] = value;
  return job.dump();
}

TEST(Schema, HasTheParsersKeysAndDefaults) {
  Json defaults;
  for (const auto& [pointer, rule] : rulesOfSchema()) defaults[Json::json_pointer(pointer)] = rule.at("default");
  EXPECT_EQ(nlohmann::json::diff(nlohmann::json(defaults), nlohmann::json(toJson(Job{}))).dump(), "[]");
}

TEST(Schema, HasTheParsersBounds) {
  for (const auto& [pointer, rule] : rulesOfSchema()) {
    const bool isList = rule.contains("items");
    const Json& item = isList ? rule["items"] : rule;
    for (const auto& [bound, step] : {std::pair{"minimum", -1}, std::pair{"maximum", 1}}) {
      if (!item.contains(bound)) continue;
      const Json value = isList ? Json::array({item[bound]}) : item[bound];
      EXPECT_EQ(toJson(jobFrom(jobWith(pointer, value))).at(Json::json_pointer(pointer)), value) << pointer;
      EXPECT_NE(refusalOfText(jobWith(pointer, item[bound].get<double>() + step)), "accepted") << pointer;
    }
  }
}

TEST(Schema, HasTheParsersChoices) {
  for (const auto& [pointer, rule] : rulesOfSchema()) {
    const Json& item = rule.contains("items") ? rule["items"] : rule;
    if (!item.contains("enum")) continue;
    std::string listed;
    for (const Json& choice : item["enum"]) listed += choice.is_null() ? "" : choice.dump() + ", ";
    const std::string refusal = refusalOfText(jobWith(pointer, "?"));
    EXPECT_NE(refusal.find("one of " + listed + "found"), std::string::npos) << refusal;
  }
}

TEST(Schema, AllowsNullWhereTheParserDoes) {
  for (const auto& [pointer, rule] : rulesOfSchema()) {
    const bool allowed = rule.value("type", Json()).dump().find("\"null\"") != std::string::npos;
    EXPECT_EQ(refusalOfText(jobWith(pointer, nullptr)) == "accepted", allowed) << pointer;
  }
}

TEST(ResolvedJob, ReadsBackAsTheSameJobForEveryExample) {
  int examples = 0;
  for (const auto& file : std::filesystem::directory_iterator("config/examples")) {
    Job job;
    readJobFile(file.path(), job);
    checkJob(job);
    EXPECT_EQ(toJson(jobFrom(toJson(job).dump())), toJson(job)) << file.path();
    EXPECT_TRUE(describeIdleKeys(job).empty()) << file.path();
    EXPECT_TRUE(describeIdleKeys(jobFrom(toJson(job).dump())).empty()) << file.path();
    ++examples;
  }
  EXPECT_GT(examples, 0);
}

}  // namespace
}  // namespace tpczip::config
