// The man page and the bash completion, written from the flags themselves when the tool is built.
#include <flowsign/base.h>

#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "commands.h"

namespace flowsign::tool {
namespace {

constexpr const char* kManualStart = R"(.SH SYNOPSIS
.B flowsign
.I COMMAND
.RI [ OPTIONS ]\ [ ARGUMENTS ]
.SH DESCRIPTION
flowsign signs one hash tree for each short period of a flow,
and each packet carries its own path to the signed root.
So a receiver can verify any packet that arrives, whatever else was lost.
It does not encrypt.
.PP
Data goes to standard output and everything else to standard error.
.SH COMMANDS
)";

constexpr const char* kManualEnd = R"(.SH EXIT STATUS
.TP
.B 0
Success, or a clean stop on SIGINT or SIGTERM.
.TP
.B 1
Verification failed.
.TP
.B 2
Bad usage, file or socket.
.SH EXAMPLES
.nf
flowsign keygen studio
flowsign send \-\-key studio.key udp://127.0.0.1:5000 udp://127.0.0.1:5001
flowsign recv \-\-trust studio.pub udp://127.0.0.1:5001 \- | ffplay \-
.fi
)";

constexpr const char* kCompletionStart = R"(# bash completion for flowsign
_flowsign() {
  local current=${COMP_WORDS[COMP_CWORD]} command=flowsign word words
  local -A commands flags choices
)";

// Where there is nothing to offer, -o default completes a file's name.
constexpr const char* kCompletionEnd = R"(  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ ${flags["$command $word"]+known} ]] && command+=" $word"
  done
  if [[ $current == -* ]]; then
    words=${flags[$command]}
  else
    words=${choices["$command ${COMP_WORDS[COMP_CWORD - 1]}"]:-${commands[$command]}}
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _flowsign flowsign
)";

std::vector<const CLI::App*> listed_commands(const CLI::App& command) {
  return command.get_subcommands([](const CLI::App* child) { return !child->get_name().empty(); });
}

// An option without a group is hidden. Option groups are subcommands without a name.
std::vector<const CLI::Option*> listed_options(const CLI::App& command) {
  auto options =
      command.get_options([](const CLI::Option* option) { return !option->get_group().empty(); });
  for (const CLI::App* child : command.get_subcommands({})) {
    if (!child->get_name().empty()) continue;
    for (const CLI::Option* option : listed_options(*child)) {
      if (option != child->get_help_ptr()) options.push_back(option);
    }
  }
  return options;
}

// Each line starts with \&, so that none is taken for a request.
std::string as_roff(const std::string& text) {
  std::string roff;
  for (const std::string& line : CLI::detail::split(text, '\n')) {
    if (line.empty()) continue;
    roff += roff.empty() ? "\\&" : ".br\n\\&";
    for (const char letter : line) {
      roff += letter == '\\' ? "\\e" : letter == '-' ? "\\-" : std::string(1, letter);
    }
    roff += '\n';
  }
  return roff;
}

void print_manual_sections(const CLI::App& parent, const std::string& prefix) {
  const CLI::Formatter help;
  for (const CLI::App* command : listed_commands(parent)) {
    const std::string name = prefix + " " + command->get_name();
    std::cout << ".SS " << name << "\n" << as_roff(command->get_description());
    std::cout << ".PP\n" << as_roff(help.make_usage(command, name));
    for (const CLI::Option* option : listed_options(*command)) {
      if (option == command->get_help_ptr()) continue;
      std::cout << ".TP\n.B "
                << as_roff(option->get_name(true, true) + help.make_option_opts(option))
                << as_roff(option->get_description());
    }
    if (!command->get_footer().empty()) std::cout << ".PP\n" << as_roff(command->get_footer());
    print_manual_sections(*command, name);
  }
}

void print_manual(const CLI::App& app) {
  std::cout << ".TH FLOWSIGN 1 \"\" \"flowsign " << flowsign_version() << "\"\n"
            << ".SH NAME\nflowsign \\- sign and verify UDP and multicast flows\n"
            << kManualStart;
  print_manual_sections(app, "flowsign");
  std::cout << kManualEnd;
}

// The words of a type shown as "a|b|c" or "TEXT:{a,b,c}"; empty for any other type.
std::string choices_of(const CLI::Option& option) {
  std::string type = option.get_type_name();
  const size_t open = type.find('{');
  if (open != std::string::npos) {
    type = type.substr(open + 1, type.find('}') - open - 1);
  } else if (type.find('|') == std::string::npos || type != CLI::detail::to_lower(type)) {
    return "";
  }
  std::ranges::replace(type, '|', ' ');
  std::ranges::replace(type, ',', ' ');
  return type;
}

void print_completion_tables(const CLI::App& command, const std::string& name) {
  const auto print = [](const char* table, const std::string& key, const std::string& words) {
    std::cout << "  " << table << "['" << key << "']='" << words << "'\n";
  };
  std::string flags;
  for (const CLI::Option* option : listed_options(command)) {
    for (const std::string& flag : option->get_lnames()) {
      flags += " --" + flag;
      const std::string choices = choices_of(*option);
      if (!choices.empty()) print("choices", name + " --" + flag, choices);
    }
  }
  print("flags", name, flags);
  std::string children;
  for (const CLI::App* child : listed_commands(command)) {
    children += " " + child->get_name();
    print_completion_tables(*child, name + " " + child->get_name());
  }
  print("commands", name, children);
}

void print_completion(const CLI::App& app) {
  std::cout << kCompletionStart;
  print_completion_tables(app, "flowsign");
  std::cout << kCompletionEnd;
}

void add_printing_flag(CLI::App& app, const char* flag, void (*print)(const CLI::App&)) {
  const auto print_and_stop = [&app, print] {
    print(app);
    throw CLI::Success();
  };
  // At once, before the lack of a subcommand is noticed.
  app.add_flag_callback(flag, print_and_stop)->trigger_on_parse()->group("");
}

}  // namespace

void add_manual_flags(CLI::App& app) {
  add_printing_flag(app, "--man-page", print_manual);
  add_printing_flag(app, "--bash-completion", print_completion);
}

}  // namespace flowsign::tool
