#pragma once

#include <string>

namespace tpczip::jobs {

// What processes tell each other, as bytes. Names and paths arrive unchanged, whether or not they are UTF-8.
// message_bodies.cpp lists the types.
template <class Body>
std::string pack(const Body& body);
template <class Body>
Body unpack(const std::string& bytes);

}  // namespace tpczip::jobs
