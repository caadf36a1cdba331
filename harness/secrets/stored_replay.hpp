#pragma once

#include <string>
#include <string_view>

namespace opconform {

/// A replay command as a file may hold it. It takes the home directory from $HOME, and the launcher
/// and each secret from a variable such as $OPCONFORM_TOKEN, without which it does not start.
std::string stored_replay(std::string_view command);

/// Notes the secrets in a replay command that was stored as it was typed.
void note_secrets_of_replay(std::string_view command);

}  // namespace opconform
