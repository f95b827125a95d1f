// The forgery command: turns each subcommand's options into a parser, and errors into exit statuses.

#include <CLI/CLI.hpp>
#include <forgery/core/error.hpp>
#include <iostream>
#include <type_traits>

#include "command.hpp"
#include "terminal.hpp"

namespace forgery::cli {
namespace {

template <class Number>
CLI::Option* add_number(CLI::App& app, const Option& option, const std::function<void(const Number&)>& set) {
  const auto checked = [&option, set](const Number& number) {
    if (!(number >= option.minimum)) {
      throw CLI::ValidationError(option.name, "must be at least " + CLI::detail::to_string(option.minimum));
    }
    set(number);
  };
  return app.add_option_function<Number>(option.name, checked, option.help);
}

template <class Value>
CLI::Option* add(CLI::App& app, const Option& option, std::optional<Value>* value) {
  return add_number<Value>(app, option, [value](const Value& number) { *value = number; });
}

template <class Value>
CLI::Option* add(CLI::App& app, const Option& option, Value* value) {
  if constexpr (std::is_same_v<Value, bool>) {
    return app.add_flag(option.name, *value, option.help);
  } else if constexpr (std::is_same_v<Value, Precision>) {
    const auto set = [value](const std::string& name) { *value = name == "f32" ? Precision::f32 : Precision::bf16; };
    return app.add_option_function<std::string>(option.name, set, option.help)->check(CLI::IsMember({"f32", "bf16"}));
  } else if constexpr (std::is_arithmetic_v<Value>) {
    return add_number<Value>(app, option, [value](const Value& number) { *value = number; })->default_val(*value);
  } else {
    CLI::Option* added = app.add_option(option.name, *value, option.help);
    if (!value->empty()) added->capture_default_str();
    if (option.name.starts_with('-')) added->allow_extra_args(false);
    return option.choices.empty() ? added : added->check(CLI::IsMember(option.choices));
  }
}

int run(int argc, char** argv) {
  const std::vector<Command> commands = {detect_command(), eval_command(),  train_command(), calibrate_command(),
                                         import_command(), synth_command(), bench_command(), info_command()};
  CLI::App app("Tells whether a photo was tampered with, and where.", "forgery");
  app.set_version_flag("--version", FORGERY_VERSION);
  app.require_subcommand(1);
  for (const Command& command : commands) {
    CLI::App& parser = *app.add_subcommand(command.name, command.summary);
    for (const Option& option : command.options) {
      std::visit([&](auto* value) { add(parser, option, value)->required(option.required); }, option.value);
    }
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_done : exit_wrong_usage;
  }
  const int status = std::ranges::find(commands, app.get_subcommands().front()->get_name(), &Command::name)->run();
  if (!std::cout.flush()) fail(ErrorCode::io, "cannot write the results to standard output");
  return status;
}

}  // namespace
}  // namespace forgery::cli

int main(int argc, char** argv) {
  using namespace forgery;
  try {
    return cli::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "forgery: " << cli::printable(error.what()) << '\n';
    const auto* ours = dynamic_cast<const Error*>(&error);
    return ours != nullptr && ours->code() == ErrorCode::invalid_argument ? cli::exit_wrong_usage
                                                                          : cli::exit_input_failed;
  }
}
