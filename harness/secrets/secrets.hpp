#pragma once

#include "harness/secrets/secret_spans.hpp"

/// Keeps the secrets that this process was given, and removes them from text. Any plugin may echo
/// any of them, so the list is global. All must be noted before a thread starts.
namespace opconform {

/// `device` is a --device argument or a device's name.
void note_secrets_of_device(std::string_view device);
/// A launcher or a reset command, which is a secret as a whole.
void note_secret_command(std::string_view name, std::string_view command);

/// The noted secrets, credentials in URLs and the home directory. A secret that could be ordinary
/// text or a number is found only after its name, as in "key=1".
SecretSpans secrets_in(std::string_view text);

/// The text with "<hidden>" for each secret, and "~" for the home directory.
std::string redacted(std::string_view text);
/// The same for a plugin's text. It holds none of the harness's own numbers, so short numbers that
/// equal a secret are hidden too.
std::string redacted_plugin_text(std::string_view text);

/// The name with a short digest for each secret, as in "board:token=<hidden-3fa2c1>", so that it
/// still tells devices apart. It does not depend on the noted secrets, and leaves a masked name as
/// it is.
std::string masked_name(std::string_view device);
/// A glob that fits the masked names of the devices whose secrets `pattern` spells out.
std::string masked_pattern(std::string_view pattern);

}  // namespace opconform
