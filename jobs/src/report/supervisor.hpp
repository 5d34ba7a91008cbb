#pragma once

#include <string>

// The program that started this one with TPCZIP_SUPERVISED=1, as the Python package does. It reads standard error.
namespace tpczip::jobs::supervisor {

bool isListening();

/// Writes the line "KIND: TEXT". Line ends in `text` become spaces.
void tell(const std::string& kind, std::string text);

}  // namespace tpczip::jobs::supervisor
