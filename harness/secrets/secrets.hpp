#pragma once

#include "harness/secrets/secret_spans.hpp"

/// The secrets that this process was given, and text without them. Any plugin may echo any of them,
/// so they belong to the process. They are noted before it starts a thread.
namespace opconform {

/// `device` is a --device argument or a device's name.
void note_secrets_of_device(std::string_view device);
/// A launcher or a reset command, which is a secret as a whole.
void note_secret_command(std::string_view name, std::string_view command);

/// The noted secrets, credentials in URLs and the home directory. A secret that could be ordinary
/// text or a number is found only after its name, as in "key=1".
SecretSpans secrets_in(std::string_view text);

/// With "<hidden>" for each of those, and "~" for the home directory.
std::string redacted(std::string_view text);
/// The same for what a plugin said. That holds no figures of ours, so more is taken for a secret.
std::string redacted_plugin_text(std::string_view text);

/// With a short digest for each secret, as in "board:token=<hidden-3fa2c1>", so that it still tells
/// devices apart. It does not depend on the noted secrets, and leaves a masked name as it is.
std::string masked_name(std::string_view device);
/// A glob that fits the masked names of the devices whose secrets `pattern` spells out.
std::string masked_pattern(std::string_view pattern);

}  // namespace opconform
