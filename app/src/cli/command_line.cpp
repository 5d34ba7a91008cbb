#include "cli/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <CLI/Version.hpp>
#include <functional>

#include "cli/commands.hpp"
#include "machine/back_end.hpp"
#include "tpczip/config/job_reader.hpp"
#include "tpczip/error.hpp"
#include "tpczip/jobs/plan.hpp"

namespace tpczip::app {
namespace {

constexpr const char* kMainFooter = R"(Examples:
  tpczip simulate -o clusters.h5
  tpczip compress clusters.h5 -o compressed.h5 --archive
  tpczip verify compressed.h5 --against clusters.h5
  tpczip decompress compressed.h5 -o decoded.h5
  mpirun tpczip run job.json
  tpczip audit job.json

`tpczip COMMAND --help` lists a command's flags.
Exit status: 0 done; 1 bad data, a failed check, a limit or an I/O error; 2 a wrong call or job file;
75 stopped by a signal, run again to go on.)";

/// Each later layer wins over the ones before, wherever its flags stand on the command line.
enum class Layer : std::uint8_t { jobFile, lossy, assignment, preset, flag };

class CommandLine {
 public:
  CommandLine() : root_("Compresses ALICE TPC clusters into HDF5, and back.", "tpczip") {
#if CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 206
    root_.get_formatter()->enable_footer_formatting(false);
#endif
    root_.set_version_flag("--version", versionText());
    root_.require_subcommand(0, 1);
    addJobCommand("run", "Run a job file", "  tpczip run job.json --dry-run\n  tpczip run job.json --shard 3/16");
    addJobCommand("audit", "Check whether the inputs of a job that has run may be deleted",
                  "  tpczip audit job.json --report audit.json");
    for (const Command& command : commands()) addCommand(command);
    addCommon(root_);
    root_.footer(kMainFooter);
  }

  std::variant<config::Job, std::string> read(int argc, const char* const* argv) {
    try {
      root_.parse(argc, argv);
    } catch (const CLI::CallForHelp&) {
      return root_.help();
    } catch (const CLI::CallForVersion&) {
      return versionText() + "\n";
    } catch (const CLI::ExtrasError& error) {
      const bool hasCommand = !root_.get_subcommands().empty();
      failCall(hasCommand ? error.what() : "there is no command " + root_.remaining().front());
    } catch (const CLI::ParseError& error) {
      failCall(error.what());
    }
    if (root_.get_subcommands().empty()) failCall("a command is needed");
    return buildJob();
  }

 private:
  using Words = std::vector<std::string>;
  using Effect = std::function<void(const Words&, config::Job&)>;

  struct Binding {
    Layer layer;
    const CLI::Option* option;
    Effect effect;
  };

  [[noreturn]] void failCall(const std::string& cause) const {
    const auto chosen = root_.get_subcommands();
    const std::string command = chosen.empty() ? "" : chosen.front()->get_name() + " ";
    throw Error(ErrorKind::badArgument, cause + "; see `tpczip " + command + "--help`");
  }

  void addJobCommand(const char* name, const char* help, const std::string& examples) {
    CLI::App& run = *root_.add_subcommand(name, help);
    addFlags(run, outputFlags());
    addFlags(run, inputFlags());
    addFlagsOfOutputSettings(run);
    addPreset(run, archivePreset());
    addFlags(run, codingFlags());
    addCommon(run);
    addJobFile(run.add_option("JOB", "The job file")->required());
    run.footer("Examples:\n" + examples);
  }

  void addCommand(const Command& command) {
    CLI::App& app = *root_.add_subcommand(jobs::nameOfTask(command.task), command.help);
    if (config::writesFiles(command.task)) addFlags(app, outputFlags());
    for (const Preset& preset : command.presets) addPreset(app, preset);
    if (command.task == config::Task::compress || command.task == config::Task::estimate) addLossPresets(app);
    if (command.task == config::Task::verify) addFlagsOfOutputSettings(app);
    addFlags(app, command.flags);
    if (config::readsFiles(command.task)) {
      auto* inputs = app.add_option("IN", "Files, folders and patterns")->expected(1, -1)->allow_extra_args();
      bind(Layer::flag, inputs,
           [](const Words& words, config::Job& job) { config::applyFlag("IN", "input", words, job); });
      addFlags(app, inputFlags());
    }
    addCommon(app);
    app.footer(std::string("Examples:\n") + command.examples);
  }

  void addCommon(CLI::App& app) {
    addJobFile(app.add_option("--config", "Start from this job file")->type_name("JOB.json"));
    auto* set = app.add_option("--set", "Set any job key; may be repeated")->type_name("KEY.PATH=VALUE")->take_all();
    bind(Layer::assignment, set, [](const Words& assignments, config::Job& job) {
      for (const std::string& assignment : assignments) config::applyAssignment(assignment, job);
    });
    addFlags(app, commonFlags());
    for (const Preset& preset : commonPresets()) addPreset(app, preset);
  }

  void addJobFile(const CLI::Option* option) {
    bind(Layer::jobFile, option, [](const Words& files, config::Job& job) { config::readJobFile(files.back(), job); });
  }

  /// `--set` refines `--lossy`, so that the flag never loses what the same call asks to keep.
  void addLossPresets(CLI::App& app) {
    CLI::Option* lossless = addPreset(app, losslessPreset());
    addPreset(app, lossyPreset(), Layer::lossy)->excludes(lossless);
  }

  /// Those that a job file may lack for its earlier outputs to count as done.
  void addFlagsOfOutputSettings(CLI::App& app) {
    addLossPresets(app);
    addFlags(app, {encodingFlag()});
  }

  CLI::Option* addPreset(CLI::App& app, const Preset& preset, Layer layer = Layer::preset) {
    auto* option = app.add_flag(preset.name)->description(preset.help)->disable_flag_override();
    bind(layer, option, [preset](const Words& /*words*/, config::Job& job) {
      for (const auto& [key, value] : preset.settings) config::applyFlag(preset.name, key, {value}, job);
    });
    return option;
  }

  void addFlags(CLI::App& app, const std::vector<Flag>& flags) {
    for (const Flag& flag : flags) {
      auto* option =
          flag.valueName != nullptr ? app.add_option(flag.names)->type_name(flag.valueName) : app.add_flag(flag.names);
      if (flag.gathers) option->take_all();
      bind(Layer::flag, option->description(flag.help), [option, flag](const Words& words, config::Job& job) {
        config::applyFlag(option->get_name(), flag.key, flag.gathers ? words : Words{words.back()}, job);
      });
    }
  }

  void bind(Layer layer, const CLI::Option* option, Effect effect) {
    bindings_.push_back({layer, option, std::move(effect)});
  }

  void apply(Layer layer, config::Job& job) const {
    for (const Binding& binding : bindings_) {
      if (binding.layer == layer && binding.option->count() != 0) binding.effect(binding.option->results(), job);
    }
  }

  [[nodiscard]] config::Job buildJob() const {
    const CLI::App& command = *root_.get_subcommands().front();
    const std::string& name = command.get_name();
    config::Job job;
    apply(Layer::jobFile, job);
    const config::Job inFile = job;
    job.report = config::Path();  // No key gives this, so it shows whether the call names a report.
    for (const Layer layer : {Layer::lossy, Layer::assignment, Layer::preset, Layer::flag}) apply(layer, job);
    const bool verifiesJob = name == "verify" && command.count("IN") == 0 && command.count("--against") == 0 &&
                             (!job.file.empty() || job.output);
    if (name == "audit" || verifiesJob) {
      job.audit = true;
    } else if (name != "run") {
      config::applyFlag(name, "task", {name}, job);
      job.audit = false;
    }
    settleReport(inFile, job);
    config::checkJob(job);
    return job;
  }

  /// The report of a job that writes files is the only record of that run, so a look at its files leaves it alone.
  static void settleReport(const config::Job& inFile, config::Job& job) {
    const bool onlyLooks = config::writesFiles(inFile) && !config::writesFiles(job) && (job.audit || inFile.output);
    if (job.report == config::Path()) job.report = onlyLooks ? std::nullopt : inFile.report;
    if (onlyLooks && job.report && inFile.report && jobs::replacesReport(*job.report, *inFile.report)) {
      throw Error(ErrorKind::badArgument,
                  job.report->string() + ": is the job's own report, which is kept; choose another name");
    }
  }

  CLI::App root_;
  std::vector<Binding> bindings_;
};

}  // namespace

std::variant<config::Job, std::string> readCommandLine(int argc, const char* const* argv) {
  return CommandLine().read(argc, argv);
}

}  // namespace tpczip::app
